/**
 * Says why a read was a miss. None of this runs for a hit.
 *
 * @module
 */
import * as Context from "effect/Context"
import type { MissCause } from "../../Cache.ts"
import * as Slot from "../../store/Slot.ts"
import type { Decoded } from "../codec/value/value.ts"
import type { Miss } from "../load/caller.ts"
import type { Lifetimes } from "../load/lifetimes.ts"
import type { Parts } from "../parts.ts"
import type { Reader } from "./readers.ts"

export const ABSENT: Miss = { cause: "absent" }
export const STORE_DOWN: Miss = { cause: "storeDown" }
const EXPIRED: Miss = { cause: "expired" }
const OTHER_VERSION: Miss = { cause: "otherVersion" }
const UNREADABLE: Miss = { cause: "unreadable" }

/** Carries a miss past the `miss` hooks. A get with a stale entry sets none, so that a stale hit does not pay for it. */
export const CurrentMiss: Context.Reference<Miss> = Context.Reference<Miss>("@seawall/core/CurrentMiss", {
  defaultValue: () => EXPIRED,
})

/** For a stored text that gave no entry. */
export const missOfText = (text: string, version: string): Miss => {
  const versions = Slot.split(text).map((slot) => Slot.inspect(slot)!.version)
  if (versions.length > 0) return versions.includes(version) ? UNREADABLE : OTHER_VERSION
  return text === Slot.join([], Slot.stampOf(text)) ? ABSENT : UNREADABLE
}

/**
 * For an entry whose stamps were not seen to hold. A token that was made before it was looked for, and was not there, is
 * gone for good. One that was looked for beside an unknown entry may have been made in between.
 */
export const missOfStamps = <A>(read: Reader<A>, entry: Decoded<A>, cause: MissCause, version: string): Miss => {
  const hasChanged = cause === "tagChanged" || cause === "rowChanged" || cause === "dependencyChanged"
  const wasMadeBefore = read.look === undefined || read.listed?.basis === entry.from!.basis
  return { cause, seen: hasChanged && wasMadeBefore ? Slot.header(version, entry, entry.from) : undefined }
}

/** For an entry that the gate has refused although nothing was wrong with its stamps. */
export type MissOfEntry<A> = (reader: Reader<A>, entry: Decoded<A>) => Miss

export const makeMissOfEntry =
  <A>({ runtime, session }: Parts<A>, lifetimes: Lifetimes<unknown, A>): MissOfEntry<A> =>
  ({ id, key }, entry) => {
    if (session.distrusts(id)) return STORE_DOWN
    // What is left is that it lacks a tag which this cache would give it.
    return lifetimes.isFresh(entry, key, runtime.now()) ? OTHER_VERSION : EXPIRED
  }
