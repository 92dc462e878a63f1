import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { TransactionOptions } from "../../Cache.ts"
import type { CacheError } from "../../CacheError.ts"
import { sqlTransactionIn } from "../../unstable.ts"
import { inLevel, levelOf } from "./levels.ts"
import { Transaction } from "./obligations.ts"

/** Whether a change is part of a transaction. Dies where it would be announced before its COMMIT. */
export const isEnclosed = (subject: string): Effect.Effect<boolean> =>
  Effect.withFiber((fiber) => {
    const enclosed = levelOf(fiber) !== undefined
    if (enclosed || sqlTransactionIn(fiber.context) === undefined) return Effect.succeed(enclosed)
    return Effect.die(
      new Error(
        `${subject} inside sql.withTransaction would invalidate before the COMMIT and leave the old value cached. Put CacheWriter.transaction outermost: CacheWriter.transaction(sql.withTransaction(…)).`,
      ),
    )
  })

const runLevel = Effect.fnUntraced(function* <A, E, R>(
  options: TransactionOptions | undefined,
  body: (transaction: Transaction) => Effect.Effect<A, E, R>,
) {
  const fiber = yield* Effect.fiber
  const enclosing = levelOf(fiber)
  const transaction = enclosing?.transaction ?? new Transaction()
  transaction.enter(sqlTransactionIn(fiber.context))
  const exit = yield* Effect.exit(inLevel(body(transaction), transaction, enclosing))
  transaction.leave(Exit.isFailure(exit))
  if (enclosing?.open) return yield* exit
  const confirmed = yield* Effect.exit(transaction.confirm)
  const result = yield* exit
  yield* Effect.catch(confirmed, (error) => options?.onUnconfirmed?.(error) ?? Effect.fail(error))
  return result
})

/** Runs `body` in a transaction, and confirms that afterwards unless an enclosing level is still there to do so. */
export const enclose = <A, E, R>(
  options: TransactionOptions | undefined,
  body: (transaction: Transaction) => Effect.Effect<A, E, R>,
): Effect.Effect<A, E | CacheError, R> =>
  Effect.uninterruptibleMask((restore) => runLevel(options, (transaction) => restore(body(transaction))))

/** `enclose`, for a user's call, which must not be the first inside a SQL transaction. */
export const transact = <A, E, R>(
  subject: string,
  options: TransactionOptions | undefined,
  body: (transaction: Transaction) => Effect.Effect<A, E, R>,
): Effect.Effect<A, E | CacheError, R> => Effect.andThen(isEnclosed(subject), enclose(options, body))
