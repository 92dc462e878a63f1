import type { MissCause, UnstoredCause } from "../../Cache.ts"
import { TAGS, tagKey } from "../../store/CacheStore.ts"

/** Why a stamp does not hold: what has changed, or else the store did not say. */
export type StampCause = MissCause & UnstoredCause

/** How the tags of tracked SQL begin: with their feed's name and its hash. */
export const SQL_TAG: RegExp = /^sql:\w*_[\da-f]{8}(?::|$)/

/** What it means that this stamp has gone. `null` is a namespace's wide one. */
export const changeOf = (cache: string, key: string | null | undefined): StampCause => {
  if (cache !== TAGS) return "dependencyChanged"
  return key && SQL_TAG.test(key.slice(tagKey("").length)) ? "rowChanged" : "tagChanged"
}
