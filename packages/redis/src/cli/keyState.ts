import { Protocol, Slot, Store, type StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { attempt } from "../internal/client/router.ts"
import { invoke, script } from "../internal/client/script.ts"
import { allOf } from "../internal/client/waves.ts"
import { CONTROL_SUFFIX, cacheNames } from "../internal/store/names.ts"
import { makeMgets } from "../internal/store/mgets.ts"
import { makeStamps } from "../internal/store/stamps.ts"
import type { Visit } from "./visit.ts"

/** Something that a value rests on: a tag, a key of a cache, or with `key: null` all of a cache's keys. */
export interface Support {
  readonly cache: string
  readonly key: string | null
  readonly holds: boolean
}

/** One version's value. */
export interface Version extends Slot.Contents {
  readonly version: string
}

/** All that Redis has for one key. Times are epoch milliseconds. */
export interface KeyState {
  readonly key: string
  /** By Redis's clock. */
  readonly now: number
  /** Empty where there is no entry, as for a key that has only a stamp. */
  readonly versions: ReadonlyArray<Version>
  readonly bytes: number
  /** Whether other entries may rest on it. */
  readonly stamped: boolean
  /** Whether it holds a text that this release cannot read. */
  readonly unreadable: boolean
  /** When Redis removes the entry, if ever. */
  readonly removedAt: number | null
  readonly lease: Protocol.Lease | null
  readonly intents: ReadonlyArray<{ readonly id: string; readonly expiresAt: number }>
  readonly heldUntil: number | null
}

/** KEYS are an entry and its control record. Gives both, the entry's end and the time, all of one moment. */
const LOOK = script(`#!lua flags=no-writes
local time = redis.call('TIME')
return { redis.call('MGET', KEYS[1], KEYS[2]), redis.call('PEXPIRETIME', KEYS[1]), time[1] * 1000 + math.floor(time[2] / 1000) }
`)

type Look = [texts: [entry: string | null, control: string | null], removedAt: number, now: number]

const decodeControl = Schema.decodeUnknownOption(
  Schema.fromJsonString(
    Schema.Struct({
      owner: Schema.optionalKey(Schema.String),
      number: Schema.optionalKey(Schema.String),
      leaseUntil: Schema.optionalKey(Schema.Number),
      voided: Schema.optionalKey(Schema.Boolean),
      awaited: Schema.optionalKey(Schema.Boolean),
      intents: Schema.optionalKey(Schema.Record(Schema.String, Schema.Number)),
    }),
  ),
)

const controlIn = (text: string | null, now: number): Pick<KeyState, "lease" | "intents" | "heldUntil"> => {
  const control = Option.getOrUndefined(decodeControl(text?.split("\n", 1)[0])) ?? {}
  const { owner, number, leaseUntil = 0, voided = false, awaited = false } = control
  const intents = Object.entries(control.intents ?? {}).flatMap(([id, expiresAt]) =>
    expiresAt > now ? { id, expiresAt } : [],
  )
  const isLive = owner !== undefined && leaseUntil > now
  return {
    lease: isLive ? { owner, number: Number(number), expiresAt: leaseUntil, voided, awaited } : null,
    intents: intents.filter(({ id }) => id !== Protocol.HOLD),
    heldUntil: intents.find(({ id }) => id === Protocol.HOLD)?.expiresAt ?? null,
  }
}

const versionsIn = (entry: string): Array<Version> =>
  Slot.split(entry).flatMap((slot) => {
    const { version } = Slot.inspect(slot)!
    const contents = Slot.reader(version)(slot, 0)
    return contents === undefined ? [] : { ...contents, version }
  })

/** Reads one key, given as its stored text. */
export const keyStateOf = (
  { router, names, topology }: Visit,
  cache: string,
  key: string,
): Effect.Effect<KeyState, StoreError> =>
  attempt(async () => {
    const name = cacheNames(names, topology.mode, cache).entry(key)
    const [[entry, control], removedAt, now] = await router.call<Look>(
      name,
      invoke(LOOK, [name, name + CONTROL_SUFFIX], []),
    )
    const versions = versionsIn(entry ?? "")
    const stamp = Slot.stampOf(entry ?? "")
    return {
      key,
      now,
      versions,
      bytes: Buffer.byteLength(entry ?? ""),
      stamped: stamp !== undefined,
      unreadable: entry !== null && versions.length === 0 && (stamp === undefined || entry !== Slot.join([], stamp)),
      removedAt: removedAt < 0 ? null : removedAt,
      ...controlIn(control, now),
    }
  })

/** Asks whether each stamp of a value is still the one that it was made with, as a reader would. */
export const supportsOf = (
  { router, names, topology }: Visit,
  { from }: Version,
): Effect.Effect<ReadonlyArray<Support>, StoreError> => {
  const check = Effect.fnUntraced(function* ({ cache, keys, tokens }: Slot.Stamps) {
    const { readStamps, wideStamp } = makeStamps(
      router,
      makeMgets(router),
      cacheNames(names, topology.mode, cache),
      cache === Store.TAGS,
    )
    const answers = keys === null ? [yield* wideStamp()] : yield* readStamps(keys)
    const found = yield* attempt(async () => allOf(answers))
    return tokens.map((token, index): Support => ({ cache, key: keys?.[index] ?? null, holds: token === found[index] }))
  })
  return Effect.map(Effect.forEach(from?.basis.stamps ?? [], check), (lists) => lists.flat())
}

/** The tag that has this key among the tags. The other keys there are Seawall's own, and stand for no tag. */
export const tagOfKey = (key: string | null): string | undefined =>
  key?.startsWith(Store.tagKey("")) ? key.slice(Store.tagKey("").length) : undefined
