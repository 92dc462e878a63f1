/**
 * The intents that this process has open in one namespace. All its transactions on a key share one, so what the store
 * keeps for a key grows with the number of processes, and not with that of writes.
 *
 * @module
 */

/** One key's intent. Only the last of its users may end it, and whoever comes after that opens one with another id. */
export interface SharedIntent {
  readonly id: string
  users: number
  /** Until when, by `Runtime.elapsed`, those who have left need the key kept out of the store. */
  neededUntil: number
}

export class SharedIntents {
  private readonly open = new Map<string, SharedIntent>()

  /** Joins the key's intent, or opens one with this id. It comes before the store is told. */
  join(key: string, id: string): SharedIntent {
    const shared = this.open.get(key) ?? { id, users: 0, neededUntil: -Infinity }
    shared.users++
    this.open.set(key, shared)
    return shared
  }

  /** Each `join` is left once. Gives the intent if the caller was its last user. */
  leave(key: string, neededUntil: number): SharedIntent | undefined {
    const shared = this.open.get(key)!
    shared.neededUntil = Math.max(shared.neededUntil, neededUntil)
    if (--shared.users > 0) return undefined
    this.open.delete(key)
    return shared
  }
}
