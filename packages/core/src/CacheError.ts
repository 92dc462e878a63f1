/**
 * The one error that a cache adds to its lookup's own.
 *
 * @module
 */
import * as Data from "effect/Data"

/** Why a cache call failed. `detail` gives the cause and the remedy, and holds no key, value or password. */
export type Reason =
  /** The lookup ran for longer than `loadTimeout`. */
  | { readonly _tag: "LoadTimeout"; readonly detail: string }
  /** Other processes held the key's lease for longer than `maxWait`. */
  | { readonly _tag: "LockTimeout"; readonly detail: string }
  /** The circuit breaker is open, so the lookup was not called. */
  | { readonly _tag: "CircuitOpen"; readonly detail: string }
  /** The bulkhead and its queue are full. */
  | { readonly _tag: "Overloaded"; readonly detail: string }
  /** The store did not answer. When `mutationRan` is true the data did change, and the write must not be retried. */
  | { readonly _tag: "StoreUnavailable"; readonly detail: string; readonly mutationRan: boolean }
  /** The key does not fit the key Schema or is too long, as a tag may be. Or `lookupMany` gave one that was not asked for. */
  | { readonly _tag: "InvalidKey"; readonly detail: string }
  /** The value does not fit the value Schema, or `lookupMany` gave none for the key. */
  | { readonly _tag: "InvalidValue"; readonly detail: string }

/** What the tags have in an error or a metric, where a cache has its name. */
export const TAGS_LABEL = "%tags"

/** How a message begins. */
export const titleOf = (cache: string): string => (cache === TAGS_LABEL ? "Tags" : `Cache "${cache}"`)

/** A cache's own failure. Tell the reasons apart with `Effect.catchReason("CacheError", "Overloaded", …)`. */
export class CacheError extends Data.TaggedError("CacheError")<{ readonly cache: string; readonly reason: Reason }> {
  override get message(): string {
    return `${titleOf(this.cache)}: ${this.reason.detail}`
  }
}
