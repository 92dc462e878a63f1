import type * as Context from "effect/Context"
import { reportingSql } from "../../unstable.ts"

/** What is known of whether one cache's lookup needs a SQL connection. Its services do not tell: a closure may hold the client. */
export class SqlUse {
  private seen = false
  /** Whether the lookup has ever been called in this process. */
  tried = false
  /** The caches whose loads its lookup has waited for. */
  private readonly inner = new Set<SqlUse>()
  private last: readonly [plain: Context.Context<never>, reporting: Context.Context<never>] | undefined

  /** The same services, made to report here any SQL that runs with them. */
  reporting(context: Context.Context<never>): Context.Context<never> {
    if (this.seen) return context
    if (this.last?.[0] !== context) this.last = [context, reportingSql(context, () => (this.seen = true))]
    return this.last[1]
  }

  waitsFor(other: SqlUse): void {
    this.inner.add(other)
  }

  /** A lookup that has only ever run in other processes may be waiting for a pool there, which waits for ours. */
  isPossible(): boolean {
    const all = new Set<SqlUse>([this])
    for (const use of all) {
      if (use.seen || !use.tried) return true
      for (const other of use.inner) all.add(other)
    }
    return false
  }
}
