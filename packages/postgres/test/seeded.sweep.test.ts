import { expect, it } from "vitest"
import { FLAWLESS, seededRun } from "./seeded.ts"
import { newDatabase, scenario } from "./support.ts"

for (const seed of [2, 3]) {
  scenario(
    it,
    `a long run of random writers and faults loses no change, on seed ${seed}`,
    newDatabase,
    function* (given) {
      expect(yield* seededRun(given, { seed, transactions: 1_600, faults: 70 })).toEqual(FLAWLESS)
    },
  )
}
