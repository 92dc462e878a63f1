import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { CacheError } from "../../CacheError.ts"
import { isActive, type SqlTransaction } from "../../unstable.ts"

const SQL_POLL_MS = 100

/** Whether a transaction's mutations are still at work, have ended but may yet land, or are over. */
export type Outcome = "pending" | "doubtful" | "certain"

/** What a transaction has done to one cache, and must confirm when it ends. */
export interface Obligation {
  /** Invalidates its keys. Unless the outcome is certain, they stay out of the store for one more term. */
  readonly confirm: (outcome: Outcome) => Effect.Effect<void, CacheError>
  /** Stops renewing. */
  readonly letGo: Effect.Effect<void>
}

/** What the outermost `write` or `CacheWriter.transaction` shares with those inside it. */
export class Transaction {
  private readonly obligations = new Map<object, Obligation>()
  private readonly sql = new Set<SqlTransaction>()
  private inside = 0
  /** A mutation that failed may still land, so its keys then stay out for one more term. */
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
    const awaitsCommit = this.obligations.size > 0 && [...this.sql].some(isActive)
    const last = this.inside === 0 && !awaitsCommit
    const outcome = !last ? "pending" : this.doubtful ? "doubtful" : "certain"
    const end = (obligation: Obligation) =>
      Effect.exit(Effect.andThen(last ? obligation.letGo : Effect.void, obligation.confirm(outcome)))
    const ends = Effect.forEach(this.obligations.values(), end, { concurrency: this.obligations.size })
    return Effect.flatMap(
      awaitsCommit ? Effect.andThen(this.outlastSql, ends) : ends,
      (exits) => exits.find(Exit.isFailure) ?? Effect.void,
    )
  })

  // A transaction's body ends before its COMMIT does, so its keys then stay out for one more term.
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
