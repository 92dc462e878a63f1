import * as Effect from "effect/Effect"
import type { HoldOption, WriteOptions, Writer } from "../../Cache.ts"
import { CacheError, titleOf } from "../../CacheError.ts"
import * as Options from "../../Options.ts"
import { ownText } from "../../ownText.ts"
import { EVERY_KEY, type StoreError } from "../../store/CacheStore.ts"
import type { Change } from "../../store/Protocol.ts"
import type { Session } from "../session/session.ts"
import { ifStoreClosed } from "../session/sharing.ts"
import { attempt } from "../codec/attempt.ts"
import { beforeChange } from "../lookup/currentLoad.ts"
import type { Runtime } from "../runtime/runtime.ts"
import { traced } from "../telemetry.ts"
import { makeIntents, type Send } from "./intents.ts"
import { carried } from "./levels.ts"
import type { Transaction } from "./obligations.ts"
import { enclose, isEnclosed, transact } from "./transaction.ts"

const consequences = {
  refused: 'The mutation did not run. Retry, or pass { onStoreDown: "proceed" } to run it regardless.',
  unconfirmed:
    "The mutation did run, so do not retry it. Other processes may serve the old value until the store is back.",
  owed: "The old value will be invalidated once it is back.",
}

export interface WriterParts<K> {
  readonly name: string
  readonly idOf: (key: K) => string
  readonly session: Session
  readonly runtime: Runtime
  readonly counters: { storeErrors: number }
  readonly holdMs: number
}

/** A `holdFor` in whole milliseconds. One that never ended would turn a key's caching off for good. */
export const holdMsOf = (label: string, { holdFor = 0 }: HoldOption): number => {
  const millis = Options.duration(label, holdFor)
  return millis < Infinity ? Options.wholeMillis(millis) : Options.refuse(label, "a finite duration", holdFor)
}

/** A `Writer`, and the steps that `set` and `refresh` share with its members. */
export interface FullWriter<K> extends Writer<K> {
  readonly changeKey: (member: string, key: K, change: (id: string) => Change) => Effect.Effect<void, CacheError>
  readonly invalidateAs: (member: string, key: K) => Effect.Effect<void, CacheError>
}

export const makeWriter = <K>(parts: WriterParts<K>): FullWriter<K> => {
  const { name, session, runtime, counters, holdMs } = parts
  // The id of a change is kept for as long as it is owed, or may have to be replayed.
  const idOf = (key: K) => ownText(parts.idOf(key))
  const subject = (member: string) => `${titleOf(name)}: ${member}`

  const counted = Effect.map((error: StoreError | undefined) => {
    if (error !== undefined) counters.storeErrors++
    return error
  })

  const orUnavailable = (call: Effect.Effect<StoreError | undefined, CacheError>, outcome: keyof typeof consequences) =>
    Effect.flatMap(call, (error) => {
      if (error === undefined) return Effect.void
      const detail = `the store did not answer (${error.message}). ${consequences[outcome]}`
      const reason = { _tag: "StoreUnavailable", detail, mutationRan: outcome === "unconfirmed" } as const
      return Effect.fail(new CacheError({ cache: name, reason }))
    })

  // A writer may die just after its COMMIT, so an intent covers the hold too.
  const held = (change: Change): Change =>
    change._tag === "Intend" ? { ...change, ttlMs: change.ttlMs + holdMs } : { holdMs, ...change }
  const send: Send = (changes, replay) =>
    counted(session.change(holdMs > 0 ? changes.map(held) : changes, replay, holdMs))

  const clearOnce = counted(session.clear)
  // No hold spans a whole cache, so what was loaded from a lagging source meanwhile is cleared again.
  const clear = holdMs > 0 ? Effect.andThen(clearOnce, Effect.delay(clearOnce, holdMs)) : clearOnce

  const intentsOf = (transaction: Transaction) =>
    transaction.oblige(holdMs > 0 ? send : session, () => {
      const intents = makeIntents(runtime, send, session.intents, holdMs)
      return { ...intents, confirm: (outcome) => orUnavailable(intents.confirm(outcome), "unconfirmed") }
    })

  const asMember = <A, E, R>(effect: Effect.Effect<A, E, R>, member: string, ids: ReadonlyArray<string>) =>
    Effect.withFiber((fiber) => {
      beforeChange(fiber)
      // A `set` has done this when it began.
      if (member !== "set") session.unsentSets.overtake(ids)
      return (
        ifStoreClosed(name, session) ??
        traced(effect, "seawall.write", { "seawall.cache": name, "seawall.operation": member })
      )
    })

  const write = <A, E, R>(
    member: string,
    keys: ReadonlyArray<K>,
    mutation: Effect.Effect<A, E, R>,
    options?: WriteOptions,
  ) =>
    attempt(() => {
      if (!Effect.isEffect(mutation)) throw new TypeError(`${subject(member)} takes an Effect as its mutation`)
      const ids = [...new Set(keys.map(idOf))]
      const proceed = options?.onStoreDown === "proceed"
      const body = (transaction: Transaction) => {
        const recorded = intentsOf(transaction).add(ids, proceed)
        // A driver's query would go on without an interrupted mutation, and land after the intent had ended.
        return Effect.uninterruptible(
          Effect.andThen(proceed ? recorded : orUnavailable(recorded, "refused"), carried(mutation)),
        )
      }
      return asMember(transact(subject(member), options, body), member, ids)
    })

  /** Makes a change at once, or with `pending` where it is part of a transaction that has not committed yet. */
  const announce = (
    member: string,
    ids: ReadonlyArray<string>,
    now: Effect.Effect<StoreError | undefined>,
    pending: (transaction: Transaction) => Effect.Effect<StoreError | undefined>,
  ) => {
    const effect = Effect.flatMap(isEnclosed(subject(member)), (enclosed) =>
      orUnavailable(enclosed ? enclose(undefined, pending) : now, "owed"),
    )
    return asMember(Effect.uninterruptible(effect), member, ids)
  }

  const changeKeys = (member: string, keys: ReadonlyArray<K>, toChange: (id: string) => Change) =>
    attempt(() => {
      const ids = [...new Set(keys.map(idOf))]
      return announce(member, ids, send(ids.map(toChange), true), (transaction) =>
        intentsOf(transaction).add(ids, true),
      )
    })

  const changeKey: FullWriter<K>["changeKey"] = (member, key, toChange) => changeKeys(member, [key], toChange)
  // An iterator is read at once, or a retry would find it empty and invalidate nothing.
  const withList = <A, E, R>(member: string, keys: Iterable<K>, use: (keys: Array<K>) => Effect.Effect<A, E, R>) =>
    typeof keys === "string"
      ? Effect.die(new TypeError(`${subject(member)} takes a list, and would take a string for one of its characters`))
      : use(Array.from(keys))
  const invalidation = (key: string): Change => ({ _tag: "Invalidate", key, intent: undefined })

  const invalidateAll = announce("invalidateAll", [EVERY_KEY], clear, (transaction) => {
    // The intent comes first, so that the clearing voids every lease that was granted without it.
    transaction.oblige(session.clear, () => ({
      confirm: () => orUnavailable(clearOnce, "unconfirmed"),
      letGo: Effect.void,
    }))
    return Effect.zipWith(intentsOf(transaction).add([EVERY_KEY], true), clearOnce, (first, second) => first ?? second)
  })

  return {
    changeKey,
    invalidateAs: (member, key) => changeKey(member, key, invalidation),
    invalidateAll,
    write: (key, mutation, options) => write("write", [key], mutation, options),
    writeMany: (keys, mutation, options) =>
      withList("writeMany", keys, (list) => write("writeMany", list, mutation, options)),
    invalidate: (key) => changeKey("invalidate", key, invalidation),
    invalidateMany: (keys) =>
      withList("invalidateMany", keys, (list) => changeKeys("invalidateMany", list, invalidation)),
    expire: (key) => changeKey("expire", key, (id) => ({ _tag: "Expire", key: id })),
  }
}
