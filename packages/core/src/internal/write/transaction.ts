import { Context, Effect, Exit } from "effect"
import type { TransactionOptions } from "../../Cache.ts"
import type { CacheError } from "../../CacheError.ts"
import { isActive, type SqlTransaction, sqlTransactionIn } from "../../unstable.ts"

const SQL_POLL_MS = 100

/** What a transaction has done to one cache, and must confirm when it ends. */
export interface Obligation {
  /** Invalidates its keys. Unless this is `final`, they stay out of the store for one more term. */
  readonly confirm: (final: boolean) => Effect.Effect<void, CacheError>
  /** Stops renewing. */
  readonly letGo: Effect.Effect<void>
}

/** What the outermost `write` or `CacheWriter.transaction` shares with those inside it. */
export class Transaction {
  private readonly obligations = new Map<object, Obligation>()
  private readonly sql = new Set<SqlTransaction>()
  private inside = 0
  /** A mutation that failed may still land, so the intents are then left to expire. */
  private doubtful = false

  /** The one obligation for `owner`, so that changing a key a thousand times costs no more than changing it once. */
  oblige<H extends Obligation>(owner: object, make: () => H): H {
    if (!this.obligations.has(owner)) this.obligations.set(owner, make())
    return this.obligations.get(owner) as H
  }

  enter(sql: SqlTransaction | undefined): void {
    this.inside++
    if (sql !== undefined) this.sql.add(sql)
  }

  leave(failed: boolean): void {
    this.inside--
    this.doubtful ||= failed
  }

  /** Confirms every obligation. While a forked fiber is still at work on a change, the keys stay out of the store. */
  readonly confirm: Effect.Effect<void, CacheError> = Effect.suspend(() => {
    const awaitsCommit = [...this.sql].some(isActive)
    const last = this.inside === 0 && !awaitsCommit
    const end = (obligation: Obligation) =>
      Effect.exit(Effect.andThen(last ? obligation.letGo : Effect.void, obligation.confirm(last && !this.doubtful)))
    const ends = Effect.forEach(this.obligations.values(), end, { concurrency: "unbounded" })
    return Effect.flatMap(
      awaitsCommit ? Effect.andThen(this.outlastSql, ends) : ends,
      (exits) => exits.find(Exit.isFailure) ?? Effect.void,
    )
  })

  // A transaction's body ends before its COMMIT does, so the intents are then left to expire.
  private readonly outlastSql: Effect.Effect<unknown> = Effect.suspend(() => {
    this.doubtful = true
    const stillOpen = Effect.delay(
      Effect.sync(() => [...this.sql].some(isActive)),
      SQL_POLL_MS,
    )
    return Effect.forkDetach(
      Effect.andThen(Effect.repeat(stillOpen, { while: (open) => open }), Effect.ignore(this.confirm)),
    )
  })
}

/** One `write` or `CacheWriter.transaction`. It is closed once it has ended: a fiber that outlives it is on its own. */
interface Level {
  readonly transaction: Transaction
  open: boolean
}

export const CurrentLevel: Context.Reference<Level | undefined> = Context.Reference<Level | undefined>(
  "@seawall/core/CurrentTransaction",
  { defaultValue: () => undefined },
)

/** Whether a change is part of a transaction. Dies where it would be announced before its COMMIT. */
export const isEnclosed = (subject: string): Effect.Effect<boolean> =>
  Effect.withFiber((fiber) => {
    const enclosed = fiber.getRef(CurrentLevel)?.open === true
    if (enclosed || sqlTransactionIn(fiber.context) === undefined) return Effect.succeed(enclosed)
    return Effect.die(
      new Error(
        `${subject} inside sql.withTransaction would invalidate before the COMMIT and leave the old value cached. Put CacheWriter.transaction outermost: CacheWriter.transaction(sql.withTransaction(…)).`,
      ),
    )
  })

/** Runs `body` in a transaction, and confirms that afterwards unless an enclosing level is still there to do so. */
export const transact = <A, E, R>(
  subject: string,
  options: TransactionOptions | undefined,
  body: (transaction: Transaction) => Effect.Effect<A, E, R>,
): Effect.Effect<A, E | CacheError, R> =>
  Effect.uninterruptibleMask(
    Effect.fnUntraced(function* (restore) {
      yield* isEnclosed(subject)
      const context = yield* Effect.context<never>()
      const enclosing = Context.get(context, CurrentLevel)
      const transaction = enclosing?.open ? enclosing.transaction : new Transaction()
      const level = { transaction, open: true }
      transaction.enter(sqlTransactionIn(context))
      const exit = yield* Effect.exit(Effect.provideService(restore(body(transaction)), CurrentLevel, level))
      level.open = false
      transaction.leave(Exit.isFailure(exit))
      if (enclosing?.open) return yield* exit
      const confirmed = yield* Effect.exit(transaction.confirm)
      const result = yield* exit
      yield* Effect.catch(confirmed, (error) => options?.onUnconfirmed?.(error) ?? Effect.fail(error))
      return result
    }),
  )
