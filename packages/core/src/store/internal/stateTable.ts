import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as BoundedMap from "../../BoundedMap.ts"
import * as Time from "../../Time.ts"
import { TAGS } from "../CacheStore.ts"
import * as Protocol from "../Protocol.ts"

/** One text for a cache's name and a key, whatever characters they hold. */
export const addressOf = (cache: string, key: string): string => `${cache.length}:${cache}:${key}`

/** The keys of one cache among some addresses. */
export const keysOf = (cache: string, addresses: Iterable<string>): Array<string> => {
  const prefix = addressOf(cache, "")
  return Array.from(addresses)
    .filter((address) => address.startsWith(prefix))
    .map((address) => address.slice(prefix.length))
}

/** Whether a key is that of a change log. A store for one process keeps those as it does leases: in memory, and always. */
export const holdsLog = (cache: string, key: string): boolean => cache === TAGS && /^\d+$/.test(key)

const sizeOf = (address: string, { entry }: Protocol.State) =>
  entry ? BoundedMap.bytesOf(address) + BoundedMap.bytesOf(entry.text) : 0

/** States in memory, each kept until its last part expires. */
export interface StateTable {
  readonly get: (address: string) => Protocol.State
  readonly set: (address: string, state: Protocol.State) => void
  readonly modify: <A extends { readonly state: Protocol.State }>(address: string, f: (state: Protocol.State) => A) => A
  readonly addresses: () => Iterable<string>
}

export const makeStateTable = (
  capacity: number,
  maxBytes: number = Infinity,
): Effect.Effect<StateTable, never, Scope.Scope> =>
  Effect.gen(function* () {
    const clock = yield* Time.steady
    const map = yield* Time.withSteady(
      BoundedMap.make<BoundedMap.Item & { readonly state: Protocol.State }>(capacity, maxBytes),
    )
    const table: StateTable = {
      get: (address) => map.get(address, clock.currentTimeMillisUnsafe())?.state ?? {},
      set: (address, state) => {
        const until = Protocol.expiry(state)
        if (until === -Infinity) map.delete(address)
        else map.set(address, { state, until, size: sizeOf(address, state), visited: false })
      },
      modify: (address, f) => {
        const result = f(table.get(address))
        table.set(address, result.state)
        return result
      },
      addresses: () => map.items.keys(),
    }
    return table
  })
