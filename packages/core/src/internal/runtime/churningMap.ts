const MIN_DELETES = 512

/**
 * A map for items that come and go within milliseconds.
 *
 * V8 links each table that a `Map` outgrows to the next. Once one has reached the old generation, that chain makes every
 * later table and item survive each minor collection, which costs more than the rest of a load. Moving to a new `Map`
 * now and then cuts the chain.
 */
export class ChurningMap<K, V> {
  /** To read, and to add to. It is replaced by `delete`. */
  items: Map<K, V> = new Map()
  private deletes = 0

  delete(key: K): boolean {
    const deleted = this.items.delete(key)
    if (++this.deletes > MIN_DELETES + 2 * this.items.size) {
      this.items = new Map(this.items)
      this.deletes = 0
    }
    return deleted
  }
}
