/**
 * A caller inside a SQL transaction holds a connection, and the load that it waits for needs another. With enough such
 * callers the pool has none left. So one that has waited a while runs the lookup itself, on its own connection.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type { MissCause } from "../../Cache.ts"
import type { CacheError } from "../../CacheError.ts"
import type { Entry } from "../../Hooks.ts"
import { isActive, type SqlTransaction } from "../../unstable.ts"
import { attempt } from "../codec/attempt.ts"
import { Caller, type Gate, through } from "./caller.ts"
import { attributeToLoad } from "../lookup/currentLoad.ts"
import { isLoadTimeout, type Outcome } from "./flight.ts"
import { asGuest, inTurn } from "../lookup/guest/lend.ts"
import { patienceOf } from "../lookup/guest/patience.ts"
import type { Lookups } from "../lookup/lookup.ts"
import { countUnstored } from "../telemetry.ts"
import type { Parts } from "../parts.ts"
import type { RunningLoad } from "../lookup/runningLoad.ts"
import type { Surroundings } from "../lookup/sponsor.ts"

/** Also the least that a get waits, which is time enough for a quick load that finds a connection. */
const RECHECK_MS = 25

/** Waits for a shared load, or else loads alone with `surroundings` and the caller's transaction. */
export type OrLoadAlone<K, A, E> = (
  shared: Outcome<A, E>,
  transaction: SqlTransaction,
  key: K,
  id: string,
  surroundings: Surroundings,
  cause: MissCause | undefined,
) => Outcome<A, E>

export const makeOrLoadAlone = <K, A, E>(
  { name, runtime, codec, counters, retained, mark }: Parts<A>,
  lookups: Lookups<K, A, E>,
  gate: Gate<A>,
): OrLoadAlone<K, A, E> => {
  const loadAlone = (
    key: K,
    id: string,
    { context, scope }: Surroundings,
    cause: MissCause | undefined,
  ): Outcome<A, E> =>
    Effect.withFiber((fiber) => {
      const caller = new Caller("get", key, id, mark(), attributeToLoad(fiber))
      const load = lookups.create(new Set([caller]))
      load.inTransaction = true
      // It uses the caller's connection, so it must have stopped before the caller goes on.
      const loaded = asGuest(context, (context) =>
        Effect.acquireUseRelease(
          Effect.sync(() => lookups.start(load, key, { context, scope }, fiber.cache, cause)),
          (running) =>
            Effect.flatMap(Fiber.await(running), (exit) => (Exit.isSuccess(exit) ? exit : lookups.failure(exit.cause))),
          Fiber.interrupt,
        ),
      )
      return Effect.flatMap(loaded, (value) =>
        attempt(() => {
          const packed = codec.pack(value, () => ({ freshMs: 0, staleMs: 0 }), runtime.now(), load.tookMs)
          const entry = codec.fromPacked(packed, "once", retained)
          // It may hold rows that were never committed.
          countUnstored(counters, "inTransaction")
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

  const inTime = (alone: Outcome<A, E>): Outcome<A, E> =>
    alone.pipe(
      Effect.timeoutOrElse({ duration: lookups.timeoutMs, orElse: lookups.timeout }),
      Effect.tapError(() => Effect.sync(() => counters.loadFailures++)),
    )

  /** Whether a guest that `within` is part of is loading this very key. */
  const isGuestFor = (within: RunningLoad, id: string) =>
    [...within.dependents()].some(
      (load) =>
        load.inTransaction &&
        load.sqlUse === lookups.sqlUse &&
        [...load.waiters].some((one) => one instanceof Caller && one.id === id),
    )

  return (shared, transaction, key, id, surroundings, cause) =>
    Effect.withFiber((fiber) => {
      const mayBeStuck = () => lookups.sqlUse.isPossible() && isActive(transaction)
      const within = attributeToLoad(fiber)
      // Its host has done the waiting.
      if (within?.inTransaction && mayBeStuck()) {
        if (!isGuestFor(within, id)) return inTime(inTurn(loadAlone(key, id, surroundings, cause)))
        return Effect.die(
          new Error(`Cache "${name}": a lookup asked for its own key, directly or through other lookups`),
        )
      }

      const patience = patienceOf(transaction, fiber.context, runtime.elapsed)
      const waitOrLoad = Effect.fnUntraced(function* (waiting: Fiber.Fiber<Entry<A> | undefined, E | CacheError>) {
        const ended = () => {
          const exit = waiting.pollUnsafe()
          // The shared load may time out for want of the very connection that this caller holds.
          return exit && Exit.isFailure(exit) && isLoadTimeout(exit.cause) && mayBeStuck() ? undefined : exit
        }
        do yield* Effect.timeoutOption(Fiber.await(waiting), RECHECK_MS)
        while (!(patience.hasRunOut() && mayBeStuck()) && waiting.pollUnsafe() === undefined)
        const alone = Effect.tap(loadAlone(key, id, surroundings, cause), () =>
          Effect.sync(() => ended() ?? patience.foundPoolFull()),
        )
        return yield* ended() ?? inTime(inTurn(Effect.suspend((): Outcome<A, E> => ended() ?? alone)))
      })
      return Effect.acquireUseRelease(Effect.forkChild(shared, { startImmediately: true }), waitOrLoad, Fiber.interrupt)
    })
}
