/**
 * The sizes past which the engine takes another path. They are no options: only the simulator changes them, for the length
 * of one synchronous run, since its three keys would reach none. So each is read where it is used, and never copied.
 *
 * @module
 */

/** Each is a count, unless its name says otherwise. */
export interface Limits {
  /** The requests in one call of the store. */
  batch: number
  /** A burst waits in the process and not on the wire, where it would hold up renewals and look like a dead store. */
  batchesInFlight: number
  /** Enough to be worth sending before the tick's end, so that the store works on them while this process makes more. */
  earlyBatch: number
  /** The keys of one `getMany` that are under way at once. Each miss holds a few kilobytes until it is answered. */
  keysAtOnce: number
  /** A `getMany` of this many keys sends a third ahead, so that the store and this process work at the same time. */
  keysToSplit: number
  /** Past this many, the backlog stands for the whole cache. */
  owedKeys: number
  replayedAtOnce: number
  /** A value with more is not stored. */
  tags: number
  /** Past this many, the namespaces with the most are each relied on as a whole. */
  dependencies: number
  /** How many distinct changed keys a process remembers at least. Twice as many are at most. */
  heardKeys: number
  /** The values of one cache on a shelf. The oldest make room. */
  shelved: number
  /** About how many dependencies and tags a call of `lookupMany` should rest on. */
  callGrounds: number
  /** A call of this many keys is not worth cutting, unless it has too many tags to be stored. */
  smallCall: number
  /** `ChangeLog.REACH` and `ChangeLog.MAX_INTENTS`. */
  logReach: number
  logIntents: number
  /** Where logs are trimmed, a change is kept for at least this long, and so are a log's latest so many. */
  logKeepsMs: number
  logKeepsLatest: number
}

/** The sizes in force. */
export const limits: Limits = {
  batch: 1_000,
  batchesInFlight: 4,
  earlyBatch: 128,
  keysAtOnce: 10_000,
  keysToSplit: 64,
  owedKeys: 100_000,
  replayedAtOnce: 1_000,
  tags: 1_000,
  dependencies: 10_000,
  heardKeys: 2 ** 14,
  shelved: 10_000,
  callGrounds: 100,
  smallCall: 32,
  logReach: 4_096,
  logIntents: 2_048,
  logKeepsMs: 60_000,
  logKeepsLatest: 512,
}
