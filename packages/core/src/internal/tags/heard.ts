/**
 * Which keys this process has heard change, for the copies that rest on them. Keys share the cells of a small table, so
 * nothing is kept for a key or a copy, and a rare mix-up costs one read of the store.
 *
 * @module
 */
import * as Bloom from "../../store/Bloom.ts"
import type { FeedEvent } from "../../store/CacheStore.ts"

const CELLS = 2 ** 15

/** Counts the changes heard in all namespaces that copies rest on. While it stands still, no copy needs a second look. */
let heardSoFar = 0
let lastChangeAt = 0

/** The present moment, in the terms of `currentSince`. */
export const heardNow = (): number => heardSoFar

/** Whether anything that a copy may rest on has changed since a moment. */
export const hasHeardSince = (moment: number): boolean => lastChangeAt > moment

/** When each key of one namespace was last heard to change. */
export class Heard {
  /** When any key may have changed, and when some key did. */
  private allAt = Infinity
  private someAt = 0
  private cells: Float64Array | undefined = undefined

  /** Changes are noted from the first call on. */
  begin(): void {
    if (this.allAt === Infinity) this.allAt = ++heardSoFar
  }

  note(event: FeedEvent): void {
    if (this.allAt === Infinity) return
    if (event._tag === "Cleared") this.allAt = lastChangeAt = ++heardSoFar
    if (event._tag !== "Changed") return
    this.someAt = lastChangeAt = ++heardSoFar
    this.cells ??= new Float64Array(CELLS)
    for (const hash of Bloom.fingerprint(event.key)) this.cells[hash % CELLS] = this.someAt
  }

  /** `keys` has two cells for each key, and is `null` for any key. */
  hasChanged(keys: ReadonlyArray<number> | null, since: number): boolean {
    if (this.allAt > since) return true
    if (this.someAt <= since) return false
    if (keys === null) return true
    const cells = this.cells!
    for (let at = 0; at < keys.length; at += 2) {
      if (cells[keys[at]!]! > since && cells[keys[at + 1]!]! > since) return true
    }
    return false
  }
}

/** Tells whether none of some keys has been heard to change since a moment. */
export const currentSince = (
  namespaces: ReadonlyArray<readonly [Heard, keys: ReadonlyArray<string> | null]>,
  since: number,
): (() => boolean) =>
  ofCells(
    namespaces.map(([heard, keys]) => [
      heard,
      keys && keys.flatMap((key) => Bloom.fingerprint(key).map((hash) => hash % CELLS)),
    ]),
    since,
  )

/** Made out here so that it does not hold the keys too. */
const ofCells =
  (namespaces: ReadonlyArray<readonly [Heard, ReadonlyArray<number> | null]>, since: number) => (): boolean => {
    if (since === heardSoFar) return true
    if (namespaces.some(([heard, cells]) => heard.hasChanged(cells, since))) return false
    since = heardSoFar
    return true
  }
