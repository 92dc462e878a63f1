import { Context, Effect, Exit } from "effect"
import type { CacheError } from "../CacheError.ts"
import { inSqlTransaction } from "./sqlTransaction.ts"

/** Something to end once a change is over. `doubtful` says that it failed, and so may yet land. */
export type Hold = (doubtful: boolean) => Effect.Effect<void, CacheError>

/** The holds of a `write` or a `CacheWriter.transaction`, and of those inside it. */
export interface Transaction {
  readonly holds: Array<Hold>
  /** False once it has ended: a fiber that outlives it is on its own. */
  open: boolean
}

export const CurrentTransaction: Context.Reference<Transaction | undefined> = Context.Reference<
  Transaction | undefined
>("@seawall/core/CurrentTransaction", { defaultValue: () => undefined })

/** Runs `f` with the enclosing transaction, if there is one. Dies where a change would be announced before its COMMIT. */
export const withEnclosing = <A, E, R>(
  subject: string,
  f: (transaction: Transaction | undefined) => Effect.Effect<A, E, R>,
): Effect.Effect<A, E, R> =>
  Effect.withFiber((fiber) => {
    const transaction = fiber.getRef(CurrentTransaction)
    if (transaction?.open) return f(transaction)
    if (!inSqlTransaction(fiber.context)) return f(undefined)
    return Effect.die(
      new Error(
        `${subject} inside sql.withTransaction would invalidate before the COMMIT and leave the old value cached. Put CacheWriter.transaction outermost: CacheWriter.transaction(sql.withTransaction(…)).`,
      ),
    )
  })

/** Runs `body`, then ends the holds that it took, or leaves them to the enclosing transaction if that is still open. */
export const transact = <A, E, R>(
  subject: string,
  body: (transaction: Transaction) => Effect.Effect<A, E, R>,
): Effect.Effect<A, E | CacheError, R> =>
  withEnclosing(subject, (enclosing) =>
    Effect.uninterruptibleMask((restore) =>
      Effect.gen(function* () {
        const transaction: Transaction = { holds: [], open: true }
        const exit = yield* restore(body(transaction)).pipe(
          Effect.provideService(CurrentTransaction, transaction),
          Effect.exit,
        )
        transaction.open = false
        const failed = Exit.isFailure(exit)
        if (enclosing?.open) {
          for (const hold of transaction.holds) enclosing.holds.push((doubtful) => hold(doubtful || failed))
          return yield* exit
        }
        const ends = yield* Effect.forEach(transaction.holds, (hold) => Effect.exit(hold(failed)), {
          concurrency: "unbounded",
        })
        const result = yield* exit
        yield* ends.find(Exit.isFailure) ?? Effect.void
        return result
      }),
    ),
  )
