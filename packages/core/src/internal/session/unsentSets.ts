import { EVERY_KEY } from "../../store/CacheStore.ts"
import type { Change } from "../../store/Protocol.ts"

/** A `set` that has begun. It has a slot once that is known, and is overtaken by any later change of its key or its tags. */
export interface UnsentSet {
  slot?: string | undefined
  overtaken: boolean
}

/**
 * A `set` takes more round trips than other changes, so one that this process begins later may reach the store first.
 * The `set` then only invalidates, since its value is the older.
 */
export class UnsentSets {
  private readonly byId = new Map<string, Set<UnsentSet>>()

  /** Lists a `set` under these keys, and gives what takes it off again. */
  add(set: UnsentSet, ids: ReadonlyArray<string>): () => void {
    for (const id of ids) this.byId.set(id, (this.byId.get(id) ?? new Set()).add(set))
    return () => {
      for (const id of ids) {
        const sets = this.byId.get(id)
        if (sets?.delete(set) && sets.size === 0) this.byId.delete(id)
      }
    }
  }

  /** Notes that a change of these keys, or of `EVERY_KEY`, has begun. */
  overtake(ids: ReadonlyArray<string>): void {
    if (this.byId.size === 0) return
    for (const id of ids.includes(EVERY_KEY) ? [...this.byId.keys()] : ids) {
      for (const set of this.byId.get(id) ?? []) set.overtaken = true
      this.byId.delete(id)
    }
  }

  /** What to send for a change that is leaving now. */
  readonly toSend = (change: Change): Change => {
    if (change._tag !== "Put") return change
    const [set] = this.byId.get(change.key) ?? []
    if (set?.overtaken === false && set.slot === change.slot) return change
    return { _tag: "Invalidate", key: change.key, intent: undefined, holdMs: change.holdMs }
  }
}
