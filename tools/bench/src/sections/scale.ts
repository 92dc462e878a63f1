/**
 * Whether cost grows faster than the work.
 *
 * @module
 */
import { Effect } from "effect"
import { bytes, count, figures, table, time, times } from "../report/format.ts"
import type { Run, Section } from "../run.ts"
import { growth, median } from "../statistics.ts"
import type { Costs, Shape } from "../worker/shapes.ts"
import { type BenchError, startWorker, type Worker } from "../workers.ts"

const WARM_UPS = 2

/** Measures each size in a new, warmed-up process. The smaller ones are quick and noisy, so they are repeated. */
const atEachSize = Effect.fnUntraced(function* <Name extends string>(
  run: Run,
  items: string,
  measure: (worker: Worker<"scale">, size: number) => Effect.Effect<Record<Name, number>, BenchError>,
) {
  const { scale } = run.sizes
  const results = yield* Effect.forEach(scale, (size, index) =>
    Effect.scoped(
      Effect.gen(function* () {
        const worker = yield* startWorker("scale", `${count(size)} ${items}`)
        yield* Effect.replicateEffect(measure(worker, scale[0]!), WARM_UPS)
        return yield* Effect.replicateEffect(measure(worker, size), 2 * (scale.length - index) - 1)
      }),
    ),
  )
  const medians = (name: Name) => results.map((repeats) => median(repeats.map((costs) => costs[name])))
  return {
    medians,
    /** The figure of the largest size, and that size. */
    largest: (name: Name) => medians(name).at(-1)!,
    size: count(scale.at(-1)!),
    costs: (...rows: ReadonlyArray<readonly [what: string, format: (value: number) => string, name: Name]>) =>
      table(
        [`for each of this many ${items}`, ...scale.map(count), "growth"],
        rows.map(([what, format, name]) => [what, ...medians(name).map(format), times(growth(medians(name)))]),
      ),
  }
})

/** Time and memory for each key, the local tier's overhead, and the longest block in `invalidateAll`. */
export const keys: Section = Effect.fnUntraced(function* (run) {
  const { costs, medians, largest, size } = yield* atEachSize(run, "keys", (worker, size) =>
    worker("keys", run.redis.url, size),
  )
  const perKey = costs(
    ["cold fill", time, "fill"],
    ["Redis hit that fills the local tier", time, "redisHit"],
    ["local hit", time, "localHit"],
    ["`invalidateAll`", time, "clear"],
    ["memory in Redis", bytes, "redis"],
    ["heap in the local tier, with the value", bytes, "heap"],
  )
  const limits = figures(
    ["a local entry beyond its key and value, at the worst size", bytes(Math.max(...medians("overhead")))],
    [`longest Redis command in \`invalidateAll\` of ${size} keys`, time(largest("block"))],
  )
  return { blocks: { keys: `${perKey}\n\n${limits}` } }
})

/** Time and memory for each caller that waits for one key. */
export const waiters: Section = Effect.fnUntraced(function* (run) {
  const { costs } = yield* atEachSize(run, "waiters", (worker, size) => worker("waiters", run.redis.url, size))
  return {
    blocks: { waiters: costs(["joining and being answered", time, "time"], ["heap while waiting", bytes, "heap"]) },
  }
})

/** Time and memory for each key of a Bloom filter, and the longest blocks in its fill. */
export const bloom: Section = Effect.fnUntraced(function* (run) {
  const { costs, largest, size } = yield* atEachSize(run, "Bloom keys", (worker, size) =>
    worker("bloom", run.redis.url, size),
  )
  const limits = figures(
    [`longest event-loop delay in a fill of ${size} keys`, time(largest("loopBlock"))],
    ["longest Redis command in that fill", time(largest("redisBlock"))],
  )
  return { blocks: { bloom: `${costs(["fill", time, "time"], ["memory in Redis", bytes, "redis"])}\n\n${limits}` } }
})

const COSTS: Record<keyof Costs, readonly [label: string, format: (value: number) => string]> = {
  time: ["time", time],
  redisCpu: ["CPU in Redis", time],
  memory: ["memory in Redis", (value) => `${count(value / 1_000)} kB`],
  loads: ["calls of the source", count],
}

const SHAPES: ReadonlyArray<readonly [Shape, size: number, what: string, ...shown: Array<keyof Costs>]> = [
  ["hotKey", 500, "writes of one key at once", "time", "redisCpu"],
  ["hotTag", 600, "changes of one tag during a load", "time", "redisCpu"],
  ["manyTags", 2_000, "tags that change during a load", "time", "redisCpu"],
  ["tree", 100, "rows of a tree, in order", "time", "memory", "loads"],
  ["shuffledTree", 100, "rows of a tree, shuffled", "time", "memory", "loads"],
  ["batch", 300, "keys that each get another", "time", "memory"],
  ["widePage", 125, "rows with 3 tags on one page", "time", "memory"],
  ["diamond", 12, "levels of a diamond", "time", "loads"],
]

/** The costs of each job that could grow with its square, at one size and at ten times that. */
export const scale: Section = Effect.fnUntraced(function* (run) {
  const { share, repeats } = run.sizes.shapes
  const worker = yield* startWorker("scale", "Scale")
  const rows = yield* Effect.forEach(
    SHAPES,
    Effect.fnUntraced(function* ([shape, full, what, ...shown]) {
      const size = Math.ceil(full * share)
      const measure = (size: number) => worker("shape", run.redis.url, shape, size)
      yield* Effect.replicateEffect(measure(size), Math.min(WARM_UPS, repeats))
      // The sizes take turns, so that neither has the warmer process.
      const pairs = yield* Effect.replicateEffect(Effect.all([measure(size), measure(10 * size)]), repeats)
      return shown.map((name, index) => {
        const [label, format] = COSTS[name]
        const [small, large] = [0, 1].map((side) => median(pairs.map((pair) => pair[side]![name]!)))
        return [
          index === 0 ? `${count(size)} ${what}` : "",
          label,
          format(small!),
          format(large!),
          times(large! / small!),
        ]
      })
    }),
  )
  return { blocks: { scale: table(["job", "cost", "at that size", "at ten times", "ratio"], rows.flat()) } }
})
