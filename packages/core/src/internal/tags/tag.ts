import { tagKey } from "../../store/CacheStore.ts"
import { exceeds } from "../runtime/byteLength.ts"

export const MAX_TAG_BYTES = 1_024

/** What an empty list of tags counts as, so that `invalidateAll` of the tags finds its value. It is no tag's key. */
export const NO_TAG = "none"

/** Whether a tag's key, as `keyOfTag` gives it, is that of a tag which is too long. */
export const isTooLong = (key: string): boolean => exceeds(key, MAX_TAG_BYTES + tagKey("").length)

/** A tag's key. A number that passed for a tag would never meet its invalidation, so it throws. */
export const keyOfTag = (label: string, tag: unknown): string => {
  if (typeof tag === "string") return tagKey(tag)
  throw new TypeError(`${label}: a tag must be a string, but one is of type ${typeof tag}`)
}
