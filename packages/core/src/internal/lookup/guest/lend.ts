/**
 * Lends the connection of a caller's transaction to one lookup, its guest. The guest has it to itself, or its settings and
 * its rollbacks would reach the statements of its host.
 *
 * @module
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Scheduler from "effect/Scheduler"
import * as Semaphore from "effect/Semaphore"
import * as Stream from "effect/Stream"
import {
  GUEST,
  isActive,
  SAVEPOINTS,
  type SqlConnection,
  type SqlTransaction,
  transactionKeysIn,
} from "../../../unstable.ts"
import { secluded } from "./secluded.ts"
import { keepingSettings, type OnStatement, type Statement } from "./settings.ts"

const STATEMENT_METHODS = [
  "execute",
  "executeRaw",
  "executeStream",
  "executeValues",
  "executeValuesUnprepared",
  "executeUnprepared",
  "executeBatch",
]

/**
 * Runs `effect` while every other statement on the connection waits. `effect/sql` has no such lock, and each statement
 * and savepoint goes through one of the connection's `execute` methods, so those are covered meanwhile.
 */
const aloneOn = <A, E>(connection: Record<string, unknown>, onStatement: OnStatement, effect: Effect.Effect<A, E>) =>
  Effect.suspend(() => {
    // Each has a key of its own, as a savepoint resets those that it began with.
    const Guest = Context.Service<true>(GUEST + crypto.randomUUID())
    const lock = Latch.makeUnsafe()
    const cover = (name: string) => {
      const method = (connection[name] as (...args: Array<unknown>) => unknown).bind(connection)
      const uncovered = Object.getOwnPropertyDescriptor(connection, name)
      const covered = (...args: Array<unknown>) => {
        const statements = (name === "executeBatch" ? args[0] : [args]) as Array<Statement>
        const call = Effect.withFiber((fiber) =>
          Context.getOrUndefined(fiber.context, Guest) && !lock.isOpen()
            ? Effect.map(
                Effect.forEach(statements, (one) => onStatement(one, connection[name] === covered)),
                () => method(...args),
              )
            : Effect.map(lock.await, () => (connection[name] as typeof method)(...args)),
        )
        return name === "executeStream"
          ? Stream.unwrap(call as Effect.Effect<Stream.Stream<unknown>>)
          : Effect.flatten(call as Effect.Effect<Effect.Effect<unknown>>)
      }
      connection[name] = covered
      return () => (uncovered ? Object.defineProperty(connection, name, uncovered) : delete connection[name])
    }
    return Effect.acquireUseRelease(
      Effect.sync(() => STATEMENT_METHODS.filter((name) => connection[name] !== undefined).map(cover)),
      () => Effect.provideService(effect, Guest, true),
      (uncover) =>
        Effect.andThen(
          Effect.sync(() => uncover.forEach((undo) => undo())),
          lock.open,
        ),
    )
  })

const servicesOf = (context: Context.Context<never>) =>
  transactionKeysIn(context).map((key) => [key, context.mapUnsafe.get(key)] as const)

/** Runs an effect while no savepoint and no other guest has the current fiber's transactions. */
export const inTurn = <A, E>(effect: Effect.Effect<A, E>): Effect.Effect<A, E> =>
  Effect.withFiber(({ context }) =>
    servicesOf(context)
      .filter(([key]) => key.startsWith(SAVEPOINTS))
      .reduce((inner, [, savepoints]) => (savepoints as Semaphore.Semaphore).withPermit(inner), effect),
  )

/**
 * Gives `use` the services of `context` as a guest in the current fiber's transactions, where one that it opens is a
 * savepoint. Call it `inTurn`.
 */
export const asGuest = <A, E>(
  context: Context.Context<never>,
  use: (context: Context.Context<never>) => Effect.Effect<A, E>,
): Effect.Effect<A, E> => {
  const visit = Effect.withFiber((host) => {
    const lent = servicesOf(host.context).map(
      ([key, service]) => [key, key.startsWith(SAVEPOINTS) ? Semaphore.makeUnsafe(1) : service] as const,
    )
    const scheduler = secluded(Context.get(context, Scheduler.Scheduler))
    return use(
      Context.add(Context.makeUnsafe(new Map([...context.mapUnsafe, ...lent])), Scheduler.Scheduler, scheduler),
    )
  })
  return Effect.withFiber((host) => {
    const transactions = new Set(
      servicesOf(host.context)
        .map(([, service]) => service)
        .filter(Array.isArray),
    )
    // The connection of a transaction that has ended may be another's by now.
    const open = ([...transactions] as unknown as Array<SqlTransaction>).filter(isActive)
    return open.reduce((inner, [connection]) => {
      const { onStatement, around } = keepingSettings(connection as SqlConnection)
      return aloneOn(connection as Record<string, unknown>, onStatement, around(inner))
    }, visit)
  })
}
