import { Context, Effect, Exit } from "effect"
import type { TransactionOptions } from "../Cache.ts"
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

/** Ends every hold, whichever of them fail. */
const endAll = (holds: ReadonlyArray<Hold>, doubtful: boolean): Effect.Effect<void, CacheError> =>
  Effect.forEach(holds, (hold) => Effect.exit(hold(doubtful)), { concurrency: "unbounded" }).pipe(
    Effect.flatMap((ends) => ends.find(Exit.isFailure) ?? Effect.void),
  )

/** Runs `body`, then ends the holds that it took, or leaves them to the enclosing transaction if that is still open. */
export const transact = <A, E, R>(
  subject: string,
  options: TransactionOptions | undefined,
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
        const holds = transaction.holds.map(
          (hold): Hold =>
            (doubtful) =>
              hold(doubtful || Exit.isFailure(exit)),
        )
        const accept = (error: CacheError) => Effect.asVoid(options?.onUnconfirmed?.(error) ?? Effect.fail(error))
        const end: Hold = (doubtful) => Effect.catch(endAll(holds, doubtful), accept)
        if (enclosing?.open) {
          enclosing.holds.push(end)
          return yield* exit
        }
        const ended = yield* Effect.exit(end(false))
        const result = yield* exit
        yield* ended
        return result
      }),
    ),
  )
