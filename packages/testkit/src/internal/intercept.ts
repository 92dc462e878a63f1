import type { Protocol, Store, StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"

/** The name of a store's call: a protocol operation such as `"Claim"`, `"read"`, `"clear"`, or a call of the filter. */
export type CallName =
  | Protocol.Operation["_tag"]
  | "read"
  | "readStamps"
  | "wideStamp"
  | "clear"
  | `filter.${Exclude<keyof Store.Filter, "addsWithChanges">}`

const NAMES: Record<CallName, 0> = {
  read: 0,
  clear: 0,
  Claim: 0,
  Renew: 0,
  Commit: 0,
  Release: 0,
  Invalidate: 0,
  Intend: 0,
  Put: 0,
  Expire: 0,
  readStamps: 0,
  wideStamp: 0,
  Stamp: 0,
  Note: 0,
  Survey: 0,
  "filter.test": 0,
  "filter.add": 0,
  "filter.beginFill": 0,
  "filter.renewFill": 0,
  "filter.finishFill": 0,
  "filter.abandonFill": 0,
  "filter.download": 0,
}

export const CALL_NAMES = Object.keys(NAMES) as ReadonlyArray<CallName>

/** What one round trip holds: an item for each key, or a single one that has no key. */
export type Items = ReadonlyArray<{ readonly name: CallName; readonly key: string | undefined }>

/** Stands between a caller and one round trip. */
export type Interceptor = <A>(call: Effect.Effect<A, StoreError>, items: () => Items) => Effect.Effect<A, StoreError>

/** The same namespace, with every call passed through `around`. */
export const intercept = (namespace: Store.Namespace, around: Interceptor): Store.Namespace => {
  const keyless = <A>(name: CallName, call: Effect.Effect<A, StoreError>) =>
    around(call, () => [{ name, key: undefined }])
  const { filter, keyShape, closed } = namespace
  return {
    read: (keys) => around(namespace.read(keys), () => keys.map((key) => ({ name: "read", key }))),
    apply: (operations) =>
      around(namespace.apply(operations), () => operations.map(({ _tag, key }) => ({ name: _tag, key }))),
    readStamps: (keys) => around(namespace.readStamps(keys), () => keys.map((key) => ({ name: "readStamps", key }))),
    wideStamp: (make) => keyless("wideStamp", namespace.wideStamp(make)),
    keyShape,
    closed,
    clear: keyless("clear", namespace.clear),
    filter: {
      addsWithChanges: filter.addsWithChanges,
      test: (keys) => keyless("filter.test", filter.test(keys)),
      add: (keys, holdMs) => keyless("filter.add", filter.add(keys, holdMs)),
      beginFill: (request) => keyless("filter.beginFill", filter.beginFill(request)),
      renewFill: (token, leaseMs) => keyless("filter.renewFill", filter.renewFill(token, leaseMs)),
      finishFill: (token, bytes, ttlMs) => keyless("filter.finishFill", filter.finishFill(token, bytes, ttlMs)),
      abandonFill: (token) => keyless("filter.abandonFill", filter.abandonFill(token)),
      download: keyless("filter.download", filter.download),
    },
  }
}
