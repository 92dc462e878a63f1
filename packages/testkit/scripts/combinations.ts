import {
  type Pipeline,
  Strategy,
  withBloom,
  withBulkhead,
  withCircuitBreaker,
  withDistributedMutex,
  withFallback,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import type { Laws } from "@seawall/testkit"
import { Effect, Layer, Option, Random } from "effect"

type Make = (database: Laws.Database) => Strategy.Strategy<never, Option.Option<unknown>, string>

/** Each strategy with its defaults, and with options short enough for a scenario to reach their limits often. */
const variants = {
  distributedMutex: [
    () => withDistributedMutex(),
    () => withDistributedMutex({ lease: "900 millis", maxWait: "5 seconds", onStoreDown: "fail" }),
  ],
  nullSentinel: [() => withNullSentinel(), () => withNullSentinel({ ttl: "3 seconds" })],
  bloom: [
    ({ keys }) => withBloom({ capacity: 100, keys }),
    ({ keys }) => withBloom({ capacity: 100, keys, mirror: true }),
    ({ keys }) => withBloom({ capacity: 100, keys, mirror: true, refillEvery: "6 seconds" }),
  ],
  jitter: [() => withJitter(), () => withJitter({ by: "4 seconds" })],
  logicalExpiry: [
    () => withLogicalExpiry({ staleFor: "1 hour" }),
    () => withLogicalExpiry({ staleFor: "5 seconds", concurrency: 1 }),
  ],
  localTier: [
    () => withLocalTier(),
    () => withLocalTier({ capacity: 2, ttl: "3 seconds" }),
    () => withLocalTier({ whenCutOff: "bypass" }),
  ],
  bulkhead: [() => withBulkhead({ concurrency: 1, queue: 1 }), () => withBulkhead({ concurrency: 2 })],
  circuitBreaker: [() => withCircuitBreaker({ minimumCalls: 2, window: 4, openFor: "2 seconds" })],
} satisfies Record<string, ReadonlyArray<Make>>

const NAMES = [...(Object.keys(variants) as Array<keyof typeof variants>), "fallback" as const]

/** How many sets of strategies there are. The first 64 are the subsets of the six main ones. */
export const COMBINATIONS: number = 2 ** NAMES.length

/** A cache to simulate, and its strategies in the order in which they were added. */
export interface Combination extends Laws.Subject {
  readonly names: ReadonlyArray<string>
}

/** The strategies whose bits are set in `index`. The seed picks their order and their options. */
export const combination = (index: number, form: "combinators" | "layers", seed: number): Combination => {
  const draw = Effect.gen(function* () {
    const names = yield* Random.shuffle(NAMES.filter((_, bit) => (index >> bit) & 1))
    const makers = yield* Effect.forEach(
      names.filter((name) => name !== "fallback"),
      (name) => Effect.orDie(Random.choice<ReadonlyArray<Make>>(variants[name])),
    )
    return { names, makers, ttl: yield* Random.choice([10_000, 10_000, 2_000, 600_000] as const) }
  })
  const { names, makers, ttl } = Effect.runSync(Random.withSeed(draw, `${index} ${seed}`))
  // A fallback knows its pipeline's types, so it has no form as a Layer.
  const finish = (pipeline: Laws.Base): Pipeline.Pipeline<string, Option.Option<string>, unknown> =>
    names.includes("fallback") ? pipeline.pipe(withFallback(() => Effect.succeed(Option.some("degraded")))) : pipeline
  return form === "combinators"
    ? { names, ttl, pipeline: (base, database) => finish(makers.reduce((self, make) => make(database)(self), base)) }
    : {
        names,
        ttl,
        pipeline: finish,
        layer: (database) => Layer.mergeAll(Layer.empty, ...makers.map((make) => Strategy.layer(make(database)))),
      }
}
