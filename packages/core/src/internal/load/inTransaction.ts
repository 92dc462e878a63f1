/**
 * A caller inside a SQL transaction holds a connection, and the load that it waits for needs another. With enough such
 * callers the pool has none left. So one that has waited a while runs the lookup itself, on its own connection.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import { CacheError } from "../../CacheError.ts"
import { isActive, type SqlTransaction, asGuestIn } from "../../unstable.ts"
import { attempt } from "../codec/attempt.ts"
import { Caller, type Gate, through } from "./caller.ts"
import type { Outcome } from "./flight.ts"
import { loadOf } from "./currentLoad.ts"
import type { Lookups } from "./lookup.ts"
import type { Parts } from "./parts.ts"
import type { Surroundings } from "./sponsor.ts"

const PATIENCE_MS = 1_000
const RECHECK_MS = 100

/** Waits for a shared load, or else loads alone with `surroundings` and the caller's transaction. */
export type OrLoadAlone<K, A, E> = (
  shared: Outcome<A, E>,
  transaction: SqlTransaction,
  key: K,
  id: string,
  surroundings: Surroundings,
) => Outcome<A, E>

export const makeOrLoadAlone = <K, A, E>(
  { runtime, codec, counters, retained, mark }: Parts<A>,
  lookups: Lookups<K, A, E>,
  gate: Gate<A>,
): OrLoadAlone<K, A, E> => {
  const loadAlone = (key: K, id: string, { context, scope }: Surroundings): Outcome<A, E> =>
    Effect.withFiber((fiber) => {
      const caller = new Caller("get", key, id, mark(), loadOf(fiber))
      const load = lookups.create(new Set([caller]))
      load.inTransaction = true
      const surroundings = { context: asGuestIn(fiber.context, context), scope }
      // It uses the caller's connection, so it must have stopped before the caller goes on.
      const loaded = Effect.acquireUseRelease(
        Effect.sync(() => lookups.start(load, key, surroundings, fiber.cache)),
        (running) =>
          Fiber.await(running).pipe(
            Effect.flatMap((exit) => (Exit.isSuccess(exit) ? exit : lookups.failure(exit.cause))),
            Effect.timeoutOrElse({ duration: lookups.timeoutMs, orElse: lookups.timeout }),
          ),
        Fiber.interrupt,
      )
      return Effect.flatMap(
        Effect.tapError(loaded, () => Effect.sync(() => counters.loadFailures++)),
        (value) =>
          attempt(() => {
            const packed = codec.pack(value, () => ({ freshMs: 0, staleMs: 0 }), runtime.now(), load.tookMs)
            const entry = codec.fromPacked(packed, "once", retained)
            // It may hold rows that were never committed.
            const { began } = load
            return through(gate, caller, {
              _tag: "Loaded",
              entry,
              began,
              unchanged: began,
              storable: false,
              checked: 0,
            })!
          }),
      )
    })

  return (shared, transaction, key, id, surroundings) => {
    const mayBeStuck = () => lookups.sqlUse.isPossible() && isActive(transaction)
    const impatience = Effect.gen(function* () {
      yield* Effect.sleep(PATIENCE_MS)
      while (!mayBeStuck()) yield* Effect.sleep(RECHECK_MS)
      return loadAlone(key, id, surroundings)
    })
    // The shared load may time out sooner, for want of the very connection that this caller holds.
    const patience = Effect.catchIf(
      Effect.map(shared, (entry): Outcome<A, E> => Effect.succeed(entry)),
      (error) => error instanceof CacheError && error.reason._tag === "LoadTimeout" && mayBeStuck(),
      () => Effect.succeed(loadAlone(key, id, surroundings)),
    )
    return Effect.flatten(Effect.raceFirst(patience, impatience))
  }
}
