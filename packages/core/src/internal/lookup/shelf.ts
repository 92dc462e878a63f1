/**
 * Lets the gets inside one outermost load share the values that could not be stored. Without that, a value would be loaded
 * once for each path that leads to it.
 *
 * @module
 */
import { limits } from "../../limits.ts"
import type { Decoded } from "../codec/value/value.ts"
import type { Grounds } from "../tags/grounds.ts"

export const SHELF_FULL: string = `one load has got over ${limits.shelved} of its values that could not be stored. It shares only the latest, so others may be loaded again.`

/** A load's value that the store does not have. */
export interface Shelved<A> {
  readonly entry: Decoded<A>
  readonly storable: boolean
  readonly grounds: Grounds
}

/**
 * All that is on a shelf was loaded after its owner began, so it is new enough for the owner's callers. Another load may
 * use the shelf only if it began for gets of that shelf alone.
 */
export class Shelf {
  readonly owner: { readonly stopped: boolean }
  /** How many times a value has been taken. */
  reuses = 0
  /**
   * Its owner's callers need no change that came after it began. That is true until one of its lookups makes a change, or
   * may be waiting for one.
   */
  heedsChanges = false
  /** By the built cache, and then by id. */
  private readonly values = new Map<object, Map<string, Shelved<unknown>>>()

  constructor(owner: Shelf["owner"]) {
    this.owner = owner
  }

  put<A>(cache: object, id: string, shelved: Shelved<A>): "full" | undefined {
    const values = this.values.get(cache) ?? new Map<string, Shelved<unknown>>()
    this.values.set(cache, values.set(id, shelved))
    if (values.size <= limits.shelved) return undefined
    values.delete(values.keys().next().value!)
    return "full"
  }

  /** Once it heeds changes, it gives nothing that this process has heard to be out of date. */
  find<A>(cache: object, id: string): Shelved<A> | undefined {
    const shelved = this.owner.stopped ? undefined : this.values.get(cache)?.get(id)
    return !this.heedsChanges || shelved?.grounds.isCurrent() ? (shelved as Shelved<A> | undefined) : undefined
  }
}
