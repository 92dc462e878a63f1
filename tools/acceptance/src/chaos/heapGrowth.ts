import type { HeapSample } from "./Node.ts"

/** The most by which a flat heap may grow. Compiled code and Node's own pools account for some of it. */
export const MAX_GROWTH_BYTES = 1_500_000

const median = (samples: ReadonlyArray<HeapSample>) =>
  samples.map(({ bytes }) => bytes).sort((a, b) => a - b)[Math.floor(samples.length / 2)]!

/**
 * By how much one process's heap grew from the middle third of its life to the last. The first third is its warm-up.
 * `undefined` for a life too short to tell.
 */
export const heapGrowth = (samples: ReadonlyArray<HeapSample>): number | undefined => {
  const third = Math.floor(samples.length / 3)
  return third < 3 ? undefined : median(samples.slice(-third)) - median(samples.slice(-2 * third, -third))
}
