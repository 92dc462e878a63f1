import { Context, Effect, Tracer } from "effect"
import { withoutSqlTransaction } from "./sqlTransaction.ts"
import { CurrentTransaction } from "./transaction.ts"

/** Runs a cache's set-up outside the builder's span and transaction, which its background work must not inherit. */
export const detach = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.updateContext(
    effect,
    (context: Context.Context<R>) =>
      Context.omit(Tracer.ParentSpan, CurrentTransaction)(withoutSqlTransaction(context)) as Context.Context<R>,
  )
