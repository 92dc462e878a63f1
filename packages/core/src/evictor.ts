/**
 * Chooses what a full map evicts, by S3-FIFO (Yang et al., SOSP 2023) with one bit for each item. A new key is on trial in
 * a small queue. It moves to the main one if it is read there, or if it comes back soon after it was evicted.
 *
 * @module
 */
import * as Bloom from "./store/Bloom.ts"

const TRIAL_SHARE = 0.1

/** Keys from the oldest to the newest. */
class Queue<K> {
  readonly keys: Set<K>
  /** A new iterator would have to step over every key that has left since the Set was last rebuilt. */
  private front: Iterator<K, undefined> | undefined = undefined
  private deletions = 0

  constructor(keys: Iterable<K> = []) {
    this.keys = new Set(keys)
  }

  /** Takes the oldest key of a queue that has one. */
  shift(): K {
    this.front ??= this.keys.values()
    this.deletions = 0
    const key = this.front.next().value!
    this.keys.delete(key)
    return key
  }

  delete(key: K): boolean {
    if (!this.keys.delete(key)) return false
    // An idle iterator keeps every table that the Set has outgrown.
    if (++this.deletions > this.keys.size) this.front = undefined
    return true
  }
}

/** What is remembered of an evicted key. A long text would take memory that no bound counts. */
const ghostOf = (key: unknown) => (typeof key === "string" ? Bloom.fingerprint(key)[0] >>> 2 : key)

/** Follows the keys of a map that has filled up. */
export class Evictor<K> {
  private readonly items: ReadonlyMap<K, { visited: boolean }>
  private readonly trial: Queue<K>
  private readonly main = new Queue<K>()
  private readonly ghosts = new Queue<unknown>()

  constructor(items: ReadonlyMap<K, { visited: boolean }>) {
    this.items = items
    this.trial = new Queue(items.keys())
  }

  added(key: K): void {
    const queue = this.ghosts.delete(ghostOf(key)) ? this.main : this.trial
    queue.keys.add(key)
  }

  removed(key: K): void {
    if (!this.trial.delete(key)) this.main.delete(key)
  }

  /** Gives the key to evict, and forgets it. The map must not be empty. */
  choose(): K {
    const { items, trial, main, ghosts } = this
    for (;;) {
      const queue = trial.keys.size >= TRIAL_SHARE * items.size ? trial : main
      const key = queue.shift()
      const item = items.get(key)!
      if (item.visited) {
        item.visited = false
        main.keys.add(key)
        continue
      }
      if (queue === trial) ghosts.keys.add(ghostOf(key))
      while (ghosts.keys.size > items.size) ghosts.shift()
      return key
    }
  }
}
