import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Tracer from "effect/Tracer"
import { CurrentLoad, WhileWaiting } from "../Hooks.ts"
import { transactionKeysIn } from "../unstable.ts"
import { blankScope, branchOf, withUnfakedScheduler } from "./runtime/host.ts"

/** The `write` or `CacheWriter.transaction` that a fiber is inside. */
export const CurrentTransaction: Context.Reference<unknown> = Context.Reference<unknown>(
  "@seawall/core/CurrentTransaction",
  { defaultValue: () => undefined },
)

const withoutSqlTransactions = <R>(context: Context.Context<R>): Context.Context<R> => {
  const keys = transactionKeysIn(context)
  if (keys.length === 0) return context
  return Context.makeUnsafe(new Map([...context.mapUnsafe].filter(([key]) => !keys.includes(key))))
}

/** The same services, outside any span, transaction and load. Work that is shared must not inherit those. */
export const detached = <R>(context: Context.Context<R>): Context.Context<R> =>
  withUnfakedScheduler(
    Context.omit(Tracer.ParentSpan, CurrentTransaction, CurrentLoad, WhileWaiting)(withoutSqlTransactions(context)),
  ) as Context.Context<R>

/** Runs a cache's set-up with `detached` services and no `AsyncLocalStorage` store, and so all that the set-up forks. */
export const detach = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.acquireUseRelease(
    Effect.map(Effect.context<R>(), (context) =>
      branchOf(blankScope).runInAsyncScope(() => Effect.runForkWith(detached(context))(effect)),
    ),
    Fiber.join,
    Fiber.interrupt,
  )
