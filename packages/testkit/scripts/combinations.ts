import {
  type Pipeline,
  Strategy,
  withAudit,
  withBloom,
  withBulkhead,
  withCircuitBreaker,
  withDistributedMutex,
  withEarlyRefresh,
  withFallback,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect, Layer, Option, Random } from "effect"

type Key = Laws.Keys[Laws.KeyType]
type Make = (database: Laws.Database<Key>) => Strategy.Strategy<never, Option.Option<unknown>, Key>

const breaker = { minimumCalls: 2, window: 4, openFor: "2 seconds" } as const
const sparingBreaker: Make = () =>
  withCircuitBreaker({ ...breaker, isFailure: (error: unknown) => !(error instanceof Laws.DatabaseError) }) as never

/** No failed lookup is a cause for that breaker to open. */
const sparingIsolation = Laws.make(Laws.isolation.name, (history) =>
  Laws.isolation.check({
    ...history,
    lookups: history.lookups.map((each) => ({ ...each, exempt: each.result === "failed" })),
  }),
)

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
    () => withLogicalExpiry({ staleFor: "5 seconds", waitFor: "300 millis" }),
    () => withLogicalExpiry({ staleFor: "4 seconds", waitFor: Infinity }),
  ],
  localTier: [
    () => withLocalTier(),
    () => withLocalTier({ whenCutOff: "serve" }),
    () => withLocalTier({ capacity: 2, ttl: "3 seconds" }),
    () => withLocalTier({ capacity: 2, ttl: "3 seconds", whenCutOff: "serve" }),
    () => withLocalTier({ whenCutOff: "bypass" }),
  ],
  bulkhead: [() => withBulkhead({ concurrency: 1, queue: 1 }), () => withBulkhead({ concurrency: 2 })],
  circuitBreaker: [() => withCircuitBreaker(breaker), () => withCircuitBreaker(breaker), sparingBreaker],
} satisfies Record<string, ReadonlyArray<Make>>

type Name = keyof typeof variants

/** These look at every hit, which takes the engine off its fast paths. So each joins only one combination in six. */
const occasional = {
  earlyRefresh: [() => withEarlyRefresh(), () => withEarlyRefresh({ beta: 30 })],
  audit: [() => withAudit({ rate: 1 }), () => withAudit({ rate: 0.3 })],
} satisfies Record<string, ReadonlyArray<Make>>

const verifiedTiers: readonly [Make, Make] = [
  () => withLocalTier({ verify: true }),
  () => withLocalTier({ verify: true, capacity: 2, ttl: "3 seconds" }),
]

const bases = [{}, {}, { batched: true }, { batched: true }, { requireServicesAt: "lookup" }] as const

export const OCCASIONAL: ReadonlyArray<keyof typeof occasional> = ["earlyRefresh", "audit"]

/** The strategies that are combined. */
export const NAMES: ReadonlyArray<Name | "fallback"> = [...(Object.keys(variants) as Array<Name>), "fallback"]

/** How many sets of strategies there are. The first 64 are the subsets of the six main ones. */
export const COMBINATIONS: number = 2 ** NAMES.length

/** A cache to simulate, and its strategies in the order in which they were added. */
export interface Combination extends Laws.ReplayOptions<never, Laws.KeyType> {
  readonly names: ReadonlyArray<string>
}

/** The strategies whose bits are set in `index`. The seed picks their order, their options, those of the base, and the occasional ones. */
export const combination = (index: number, form: "combinators" | "layers", seed: number): Combination => {
  const draw = Effect.gen(function* () {
    const extras = yield* Effect.filter(OCCASIONAL, () => Effect.map(Random.next, (draw) => draw < 1 / 6))
    const names = yield* Random.shuffle([...NAMES.filter((_, bit) => (index >> bit) & 1), ...extras])
    const makers = yield* Effect.forEach(
      names.filter((name) => name !== "fallback"),
      (name) => Effect.orDie(Random.choice<ReadonlyArray<Make>>({ ...variants, ...occasional }[name])),
    )
    const drawn = {
      names,
      makers,
      ttl: yield* Random.choice([10_000, 10_000, 2_000, 600_000] as const),
      key: yield* Random.choice(["string", "number", "struct", "address"] as const),
      ...(yield* Random.choice(bases)),
      laws: (promised: ReadonlyArray<Laws.Law>) =>
        promised.map((law) => (law === Laws.isolation && makers.includes(sparingBreaker) ? sparingIsolation : law)),
    }
    // A verified tier has nothing in common with the other kind, so it joins some of the combinations that lack that.
    if (!names.includes("localTier") && (yield* Random.next) < 1 / 4) {
      names.push("localTier")
      makers.push(yield* Random.choice(verifiedTiers))
    }
    return drawn
  })
  const { names, makers, ...settings } = Effect.runSync(Random.withSeed(draw, `${index} ${seed}`))
  // A fallback knows its pipeline's types, so it has no form as a Layer.
  const finish = (pipeline: Laws.Base<Key>): Pipeline.Pipeline<Key, Option.Option<string>, unknown> =>
    names.includes("fallback") ? pipeline.pipe(withFallback(() => Effect.succeed(Option.some("degraded")))) : pipeline
  return form === "combinators"
    ? {
        names,
        ...settings,
        pipeline: (base, database) => finish(makers.reduce((self, make) => make(database)(self), base)),
      }
    : {
        names,
        ...settings,
        pipeline: finish,
        layer: (database) => Layer.mergeAll(Layer.empty, ...makers.map((make) => Strategy.layer(make(database)))),
      }
}

const RUNS_EACH = 10

/** Some runs of one combination. */
export interface Round {
  readonly subject: Combination
  /** The call that makes `subject` again. */
  readonly source: string
  readonly seed: number
  readonly runs: number
}

/** Spreads `count` scenarios over the combinations. A longer series begins as a shorter one does. */
export function* rounds(seed: number, count: number): Generator<Round> {
  for (let round = 0; round * RUNS_EACH < count; round++) {
    // An odd stride visits every combination once in each cycle, and mixes all the strategies from the start.
    const index = (round * 181 + seed) % COMBINATIONS
    const form = (Math.floor(round / 2) + Math.floor(round / COMBINATIONS)) % 2 === 0 ? "combinators" : "layers"
    const roundSeed = (seed * 1_000_003 + round) % 2 ** 48
    yield {
      subject: combination(index, form, roundSeed),
      source: `combination(${index}, "${form}", ${roundSeed})`,
      seed: roundSeed,
      runs: Math.min(RUNS_EACH, count - round * RUNS_EACH),
    }
  }
}
