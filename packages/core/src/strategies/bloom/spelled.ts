import * as Effect from "effect/Effect"
import type * as Strategy from "../../Strategy.ts"
import * as Bloom from "../../store/Bloom.ts"

/** Enough that a filter does not have them all by chance. */
const SIGNS = 4

/** A filter that must be told whenever the stored one may have been replaced. */
export interface SpelledFilter extends Strategy.SharedFilter {
  readonly doubt?: () => void
}

/**
 * A filter that was filled with other spellings of the keys would reject rows that exist. So each fill adds a few signs of
 * its spelling, and a filter without them counts as none.
 */
export const spelledAs = (spelling: string, filter: Strategy.SharedFilter): SpelledFilter => {
  const signs = Array.from({ length: SIGNS }, (_, index) => `\0spelling ${spelling} ${index}`)
  const prints = signs.map(Bloom.fingerprint)
  let known = { fits: false }

  const fits = Effect.suspend(() => {
    const asked = known
    return Effect.map(Effect.forEach(signs, filter.test, { concurrency: "unbounded" }), (answers) => {
      asked.fits = answers.every((answer) => answer === true)
      return asked.fits
    })
  })

  return {
    ...filter,
    doubt: () => {
      known = { fits: false }
    },
    test: (id) =>
      Effect.suspend(() =>
        known.fits ? filter.test(id) : Effect.flatMap(fits, (fits) => (fits ? filter.test(id) : Effect.undefined)),
      ),
    beginFill: (request) =>
      Effect.map(
        Effect.flatMap(fits, (fits) => filter.beginFill(fits ? request : { ...request, maxAgeMs: 0 })),
        (reply) => (reply._tag === "Granted" ? { ...reply, held: [...reply.held, ...prints] } : reply),
      ),
    download: Effect.map(filter.download, (bitmap) =>
      bitmap && prints.every((print) => Bloom.has(bitmap, print)) ? bitmap : undefined,
    ),
  }
}
