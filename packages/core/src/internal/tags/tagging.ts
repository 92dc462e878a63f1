import { TAGS } from "../../store/CacheStore.ts"
import { keyOfTag, NO_TAG } from "./tag.ts"
import type { Decoded } from "../codec/value/value.ts"
import { blankScope } from "../runtime/host.ts"

/** A cache's `tags` function. */
export interface Tagging<K, A> {
  /** The keys of a value's tags. Throws a defect that names the cache if the function got it wrong. */
  readonly of: (value: A, key: K) => Array<string>
  /** Whether an entry bears the tags that this cache would give it. One from an earlier deploy may not. */
  readonly fits: (entry: Decoded<A>, key: K) => boolean
}

export const makeTagging = <K, A>(
  name: string,
  tags: (value: A, key: K) => Iterable<string>,
  sponsored: boolean,
): Tagging<K, A> => {
  const label = `Cache "${name}": the tags function`

  const of = (value: A, key: K) => {
    let given: Iterable<string>
    try {
      given = tags(value, key)
    } catch (cause) {
      throw new Error(`${label} threw`, { cause })
    }
    // A bare string would pass for a list of its characters.
    if (typeof given !== "object" || given?.[Symbol.iterator] === undefined) {
      throw new TypeError(`${label} must return a list of strings`)
    }
    const keys: Array<string> = []
    for (const tag of given) keys.push(keyOfTag(label, tag))
    return keys.length > 0 ? keys : [NO_TAG]
  }

  return {
    of,
    fits: ({ value, from }, key) => {
      if (from?.basis.tagged !== true) return false
      // Such a function may need its sponsor's context, and an unproven value has no stamps.
      if (sponsored || from.basis.unproven) return true
      const [own] = from.basis.stamps
      const borne = (own?.cache === TAGS && own.keys) || []
      let lookup: Set<string> | undefined
      try {
        return blankScope
          .runInAsyncScope(() => of(value, key))
          .every((tag, index) => borne[index] === tag || (lookup ??= new Set(borne)).has(tag))
      } catch {
        // The entry is then a miss, and the load that follows reports the throw to its callers.
        return false
      }
    },
  }
}
