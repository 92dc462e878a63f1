/**
 * What makes a figure count: the values were right, and they came from where the workload says.
 *
 * @module
 */
import { deepStrictEqual } from "node:assert"
import type { Setup } from "../contestants/contestant.ts"
import { type Product, product } from "../product.ts"

/** One value in this many is kept for a full comparison. Keeping them all would make work for the collector. */
const SAMPLE_EVERY = 101
const MAX_SAMPLE = 100

/** Checks the values of a pass. */
export interface ValueCheck {
  /** Cheap enough for the measured loop: throws for the value of another key, and keeps a sample. */
  readonly see: (id: number, value: Product | undefined) => void
  /** Compares the sample with the rows, field by field. */
  readonly compareSample: () => void
}

const revived = (value: Product): Product => ({
  ...value,
  updatedAt: new Date(value.updatedAt),
  ...(value.related && { related: value.related.map(revived) }),
})

/** Makes a check. With `needsDate` false, the Date may have come back as its JSON text. */
export const makeValueCheck = (needsDate: boolean, row: (id: number) => Product = product): ValueCheck => {
  const sample: Array<Product> = []
  let untilNext = 1
  return {
    see: (id, value) => {
      if (value?.id !== id) throw new Error(`Key ${id} gave ${value ? `the value of key ${value.id}` : "no value"}`)
      if (--untilNext > 0) return
      untilNext = SAMPLE_EVERY
      if (sample.length < MAX_SAMPLE) sample.push(value)
    },
    compareSample: () => {
      for (const value of sample.splice(0)) deepStrictEqual(needsDate ? { ...value } : revived(value), row(value.id))
    },
  }
}

/** What a round did, as the database and Redis counted it. */
export interface Counts {
  readonly gets: number
  readonly queries: number
  /** Keys that Redis looked up and found. */
  readonly redisHits: number
  /** The keys that Redis held after each pass, added up. */
  readonly stored: number
  /** Redis's runs of `DEL` and `UNLINK`. */
  readonly deletions: number
  /** The gets that a copy in the process answered, where there are copies and they are counted. */
  readonly localHits?: number | undefined
}

/** Throws unless hits were hits in the right tier, misses were loaded once and stored, and changes reached Redis. */
export const checkCounts = (use: Setup["use"], counts: Counts): void => {
  const { gets, queries, redisHits, stored, deletions, localHits = gets } = counts
  const fail = (what: string) => {
    throw new Error(`${gets} gets ${what}`)
  }
  if (queries !== (use === "fill" ? gets : 0)) fail(`made ${queries} queries`)
  // Background work, such as looking after a filter, reads a few keys.
  if (use === "local" && redisHits > gets / 100) fail(`should have been local, but Redis found ${redisHits} keys`)
  if (use === "redis" && redisHits < gets) fail(`should have gone to Redis, but it found only ${redisHits} keys`)
  if (use === "fill" && stored < gets) fail(`stored only ${stored} keys`)
  if (localHits !== gets) fail(`should have used copies, but only ${localHits} did`)
  if ((use === "write" || use === "invalidate") && deletions < gets) fail(`made only ${deletions} deletions`)
}
