/**
 * What the statements of one holder have made of a connection: its transaction, its writes and its settings.
 *
 * @module
 */
import type { Strategy } from "@seawall/core"
import { Refusal, type Sent } from "../analysis/terms.ts"
import type { Due } from "./follower.ts"
import type { Argument, Assignment, Step } from "./steps.ts"

/** Stands for a setting whose name is computed. */
const UNNAMED = "a setting with a computed name"
/** These change how a statement is read, and the analysis cannot follow them. */
const UNFOLLOWED = [
  UNNAMED,
  "session_authorization",
  "standard_conforming_strings",
  "transform_null_equals",
  "array_nulls",
]
const DECISIVE = new Set([...UNFOLLOWED, "role", "search_path"])

const NO_SETTINGS: Sent["settings"] = new Map()

const OLD = new Refusal(
  "old_transaction",
  "it reads on a connection or in a transaction that it did not open itself, which may show old or uncommitted rows. Let the lookup call sql.withTransaction.",
)
export const WROTE: Refusal = new Refusal(
  "write",
  "it writes, and a hit would not. Move the write out of the lookup, or put Tags.untracked round it, in a transaction that reads nothing afterwards.",
)

const lasts = (name: string) =>
  new Refusal(
    "setting",
    `a statement has set ${name} for its whole connection, so the pool's connections may differ. Use SET LOCAL in a transaction, or the pool's start-up parameters.`,
  )

const valueOf = (argument: Argument, params: ReadonlyArray<unknown>) => {
  const value = typeof argument === "number" ? params[argument] : argument
  return /^(string|boolean|bigint)$/.test(typeof value) || Number.isSafeInteger(value) ? `${value}` : undefined
}

export const greater = (one: Due | undefined, other: Due | undefined): Due | undefined =>
  one === "schema" ? one : (other ?? one)

/** Who has a connection: the loads that took it, whoever the pool gives it to, or someone who has not come through the Layer. */
type Holder = ReadonlyArray<Strategy.Load> | "pool" | "unknown"

export class ConnectionState {
  private readonly holder: Holder
  inTransaction: boolean
  /** What has been written and not committed. */
  uncommitted: Due | undefined = undefined
  /** Those of the open transaction. It is replaced, and never changed. */
  settings: Sent["settings"] = NO_SETTINGS
  /** The settings that decide what a statement means, and that will outlast any transaction. */
  private readonly lasting: Set<string>
  private readonly pool: ConnectionState

  constructor(holder: Holder, inTransaction: boolean, pool?: ConnectionState) {
    this.holder = holder
    this.inTransaction = inTransaction
    this.pool = pool ?? this
    this.lasting = holder === "unknown" ? this.pool.lasting : new Set(pool?.lasting)
  }

  /** Notes that the connection goes back to the pool. */
  release(): void {
    for (const name of this.lasting) this.pool.lasting.add(name)
  }

  /** Why a load cannot rely on what it reads here. */
  refusalFor(load: Strategy.Load): Refusal | undefined {
    const { holder } = this
    if (holder === "pool" ? this.inTransaction : holder === "unknown" || !holder.includes(load)) return OLD
    if (this.uncommitted !== undefined) return WROTE
    const unfollowed = UNFOLLOWED.find((name) => this.settings.has(name))
    if (unfollowed !== undefined)
      return new Refusal("setting", `it sets ${unfollowed}, whose effect Seawall cannot follow.`)
    const [lasting] = [...this.lasting].filter((name) => !this.settings.has(name))
    return lasting === undefined ? undefined : lasts(lasting)
  }

  /** Notes a statement that is about to be sent, and gives what will be committed once it has succeeded. */
  note(steps: ReadonlyArray<Step>, params: ReadonlyArray<unknown>): Due | undefined {
    let committed: Due | undefined
    for (const { does, sets = [] } of steps) {
      for (const assignment of sets) this.assign(assignment, params)
      if (does === "rows" || does === "schema") this.uncommitted = greater(this.uncommitted, does)
      if (does === "rollback") this.uncommitted = undefined
      if (does === "begin" || does === "commit" || does === "rollback") this.inTransaction = does === "begin"
      // What a savepoint's rollback has undone is not known, and the two that have a default may differ from it.
      if (does === "undo")
        this.settings = new Map(
          [...this.settings.keys()].filter((name) => DECISIVE.has(name)).map((name) => [name, undefined]),
        )
      if (this.inTransaction) continue
      committed = greater(committed, this.uncommitted)
      this.uncommitted = undefined
      this.settings = NO_SETTINGS
    }
    return committed
  }

  private assign({ reset, ...assignment }: Assignment, params: ReadonlyArray<unknown>): void {
    const name = valueOf(assignment.name, params)?.toLowerCase() ?? UNNAMED
    const isReset = (other: string) =>
      other === name || (name === "*" && other !== "role" && other !== "session_authorization")
    const kept = [...this.settings].filter(([other]) => !isReset(other))
    const value = valueOf(assignment.value, params)
    // To set NULL is to reset, so a setting of the application's counts only where its value is known.
    const counts = !reset && (value !== undefined || DECISIVE.has(name))
    this.settings = new Map(counts ? [...kept, [name, value]] : kept)
    if (/^(true|t|on)$/.test(valueOf(assignment.local, params) ?? "")) return
    if (!reset && DECISIVE.has(name)) this.lasting.add(name)
    // The pool may give a RESET to another connection than the SET.
    if (reset && typeof this.holder !== "string")
      for (const other of this.lasting) if (isReset(other)) this.lasting.delete(other)
  }
}
