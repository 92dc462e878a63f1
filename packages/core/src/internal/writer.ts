import { Effect, Fiber } from "effect"
import type { WriteOptions, Writer } from "../Cache.ts"
import { CacheError } from "../CacheError.ts"
import type { StoreError } from "../CacheStore.ts"
import { attempt } from "./attempt.ts"
import type { Runtime } from "./runtime.ts"
import type { Change, Session } from "./session.ts"
import { traced } from "./telemetry.ts"
import { type Hold, transact, withEnclosing } from "./transaction.ts"

/** How long a dead writer keeps its keys out of the store. A live one renews every third of this. */
const INTENT_MS = 5_000
/** Added for each key, since recording and renewing a large write takes time too. */
const INTENT_MS_PER_KEY = 0.1

export interface WriterParts<K> {
  readonly name: string
  readonly idOf: (key: K) => string
  readonly session: Session
  readonly runtime: Runtime
  readonly counters: { storeErrors: number }
}

/** A `Writer`, and the step that `set` shares with its members. */
export interface FullWriter<K> extends Writer<K> {
  readonly changeKey: (member: string, key: K, change: (id: string) => Change) => Effect.Effect<void, CacheError>
}

export const makeWriter = <K>({ name, idOf, session, runtime, counters }: WriterParts<K>): FullWriter<K> => {
  const subject = (member: string) => `Cache "${name}": ${member}`

  const unavailable = (error: StoreError, consequence: string, mutationRan: boolean) => {
    const detail = `the store did not answer (${error.message}). ${consequence}`
    return Effect.fail(new CacheError({ cache: name, reason: { _tag: "StoreUnavailable", detail, mutationRan } }))
  }

  const counted = Effect.map((error: StoreError | undefined) => {
    if (error !== undefined) counters.storeErrors++
    return error
  })

  const orUnavailable = (call: Effect.Effect<StoreError | undefined>, mutationRan: boolean) =>
    Effect.flatMap(counted(call), (error) =>
      error === undefined
        ? Effect.void
        : unavailable(error, "The old value will be invalidated once it is back.", mutationRan),
    )

  /** Records a write's intent, and renews it until the hold is ended. */
  const intend = Effect.fnUntraced(function* (ids: ReadonlyArray<string>, options: WriteOptions | undefined) {
    const intent = crypto.randomUUID()
    const ttlMs = Math.ceil(INTENT_MS + ids.length * INTENT_MS_PER_KEY)
    const intents = ids.map((key): Change => ({ _tag: "Intend", key, intent, ttlMs }))
    let liveUntil = -Infinity

    const record = Effect.fnUntraced(function* (replay: boolean) {
      const sent = runtime.elapsed()
      const error = yield* counted(session.change(intents, replay))
      if (error === undefined) liveUntil = sent + ttlMs
      return error
    })

    const refusal = yield* record(false)
    if (refusal !== undefined && options?.onStoreDown !== "proceed") {
      const remedy = 'The mutation did not run. Retry, or pass { onStoreDown: "proceed" } to run it regardless.'
      return yield* unavailable(refusal, remedy, false)
    }
    const renewal = runtime.fork(Effect.forever(Effect.delay(record(false), ttlMs / 3)))

    const hold: Hold = Effect.fnUntraced(function* (doubtful) {
      const outlivedMutation = runtime.elapsed() < liveUntil
      yield* Fiber.interrupt(renewal)
      // A mutation that failed may still land, so its intent gets one more term and is left to expire.
      if (doubtful) return yield* Effect.asVoid(record(true))
      const ends = ids.map((key): Change => ({ _tag: "Invalidate", key, intent }))
      const error = yield* counted(session.change(ends, true))
      if (error === undefined || outlivedMutation) return
      const warning =
        "The mutation did run, so do not retry it. Other processes may serve the old value until the store is back."
      return yield* unavailable(error, warning, true)
    })
    return hold
  })

  const writeIds = <A, E, R>(
    member: string,
    ids: ReadonlyArray<string>,
    mutation: Effect.Effect<A, E, R>,
    options?: WriteOptions,
  ) =>
    transact(subject(member), options, (transaction) =>
      // A driver's query would go on without an interrupted mutation, and land after the intent had ended.
      Effect.uninterruptible(
        Effect.flatMap(intend(ids, options), (hold) => {
          transaction.holds.push(hold)
          return mutation
        }),
      ),
    )

  const inSpan = <A, E, R>(effect: Effect.Effect<A, E, R>, member: string) =>
    traced(effect, "seawall.write", { "seawall.cache": name, "seawall.operation": member })

  const write = <A, E, R>(
    member: string,
    keys: ReadonlyArray<K>,
    mutation: Effect.Effect<A, E, R>,
    options?: WriteOptions,
  ) =>
    attempt(() => {
      if (!Effect.isEffect(mutation)) throw new TypeError(`${subject(member)} takes an Effect as its mutation`)
      return inSpan(writeIds(member, [...new Set(keys.map(idOf))], mutation, options), member)
    })

  // Inside a transaction the change is not committed yet, so the key can only be kept out of the store until it is.
  const changeKey: FullWriter<K>["changeKey"] = (member, key, toChange) =>
    attempt(() => {
      const change = toChange(idOf(key))
      const effect = withEnclosing(subject(member), (transaction) =>
        transaction === undefined
          ? Effect.uninterruptible(orUnavailable(session.change([change], true), false))
          : writeIds(member, [change.key], Effect.void),
      )
      return inSpan(effect, member)
    })

  const invalidateAll = withEnclosing(subject("invalidateAll"), (transaction) => {
    transaction?.holds.push(() => orUnavailable(session.clear, true))
    return Effect.uninterruptible(orUnavailable(session.clear, false))
  })

  return {
    changeKey,
    write: (key, mutation, options) => write("write", [key], mutation, options),
    // An iterator is read here, or a retry would find it empty and invalidate nothing.
    writeMany: (keys, mutation, options) => write("writeMany", Array.from(keys), mutation, options),
    invalidate: (key) => changeKey("invalidate", key, (id) => ({ _tag: "Invalidate", key: id, intent: undefined })),
    expire: (key) => changeKey("expire", key, (id) => ({ _tag: "Expire", key: id })),
    invalidateAll: inSpan(invalidateAll, "invalidateAll"),
  }
}
