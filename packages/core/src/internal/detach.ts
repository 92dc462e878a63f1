import { Context, Effect, Tracer } from "effect"
import { CurrentLoad, WhileWaiting } from "../Hooks.ts"
import { withoutSqlTransaction } from "../unstable.ts"
import { CurrentLevel } from "./write/transaction.ts"

/** Runs a cache's set-up outside the builder's span, transaction and load, which its background work must not inherit. */
export const detach = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.updateContext(
    effect,
    (context: Context.Context<R>) =>
      Context.omit(
        Tracer.ParentSpan,
        CurrentLevel,
        CurrentLoad,
        WhileWaiting,
      )(withoutSqlTransaction(context)) as Context.Context<R>,
  )
