/**
 * Which keys this process has heard change, for the copies that rest on them. Only the latest are kept, and as hashes. A
 * rare mix-up costs one read of the store, and so does a copy that nobody looked at while all those changed.
 *
 * @module
 */
import { limits } from "../../limits.ts"
import * as Bloom from "../../store/Bloom.ts"
import type { FeedEvent } from "../../store/CacheStore.ts"

/** 30 bits, which V8 keeps as a small integer. */
const hashOf = (key: string) => Bloom.fingerprint(key)[0] >>> 2

/** Counts the changes heard in all namespaces that copies rest on. While it stands still, no copy needs a second look. */
let heardSoFar = 0
let lastChangeAt = 0
/** Counts those of the other namespaces too. */
let allChanges = 0

/** The present moment, in the terms of `currentSince`. */
export const heardNow = (): number => heardSoFar

/** Whether anything that a copy may rest on has changed since a moment. */
export const hasHeardSince = (moment: number): boolean => lastChangeAt > moment

/** Tells whether this process has heard of no change at all from now on. */
export const quietFromNow = (): (() => boolean) => {
  const before = allChanges
  return () => allChanges === before
}

/** When each key of one namespace was last heard to change. */
export class Heard {
  /** When any key may have changed, and when some key did. */
  private allAt = Infinity
  private someAt = 0
  private recent = new Map<number, number>()
  private older = new Map<number, number>()
  /** The last change in `older`, and the last that has been forgotten. */
  private olderAt = 0
  private floor = 0

  /** Changes are noted from the first call on. */
  begin(): void {
    if (this.allAt === Infinity) this.allAt = ++heardSoFar
  }

  note(event: FeedEvent): void {
    if (event._tag === "Changed" || event._tag === "Cleared") allChanges++
    if (this.allAt === Infinity) return
    if (event._tag === "Cleared") this.allAt = lastChangeAt = ++heardSoFar
    if (event._tag !== "Changed") return
    this.someAt = lastChangeAt = ++heardSoFar
    if (this.recent.set(hashOf(event.key), this.someAt).size < limits.heardKeys) return
    this.floor = this.olderAt
    this.olderAt = this.someAt
    this.older = this.recent
    this.recent = new Map()
  }

  /** `keys` are hashes, or `null` for any key. */
  hasChanged(keys: ReadonlyArray<number> | null, since: number): boolean {
    if (this.allAt > since) return true
    if (this.someAt <= since) return false
    if (keys === null || this.floor > since) return true
    return keys.some((hash) => (this.recent.get(hash) ?? this.older.get(hash) ?? 0) > since)
  }
}

/** Tells whether none of some keys has been heard to change since a moment. */
export const currentSince = (
  namespaces: ReadonlyArray<readonly [Heard, keys: ReadonlyArray<string> | null]>,
  since: number,
): (() => boolean) =>
  ofHashes(
    namespaces.map(([heard, keys]) => [heard, keys && keys.map(hashOf)]),
    since,
  )

/** Made out here so that it does not hold the keys too. */
const ofHashes =
  (namespaces: ReadonlyArray<readonly [Heard, ReadonlyArray<number> | null]>, since: number) => (): boolean => {
    if (since === heardSoFar) return true
    if (namespaces.some(([heard, hashes]) => heard.hasChanged(hashes, since))) return false
    since = heardSoFar
    return true
  }
