/**
 * The testkit, as a user's test calls it. Each function gives the real milliseconds that it took.
 *
 * @module
 */
import { Pipeline, withDistributedMutex, withLocalTier } from "@seawall/core"
import { Laws, TestStore } from "@seawall/testkit"
import { Effect, Layer, Stream } from "effect"
import { TestClock } from "effect/testing"
import { products, withFive } from "../contestants/seawall.ts"
import { product } from "../product.ts"

const timed = async (effect: Effect.Effect<unknown, unknown>) => {
  const began = performance.now()
  await Effect.runPromise(effect)
  return performance.now() - began
}

/** Checks every law that the pipeline promises, with the default faults. */
export const checkLaws = (strategies: "mutex" | "six", runs: number): Promise<number> =>
  timed(
    Laws.check({
      pipeline: (base, { keys }) =>
        strategies === "mutex" ? base.pipe(withDistributedMutex()) : withFive(base, keys, 1_000).pipe(withLocalTier()),
      runs,
      seed: 1,
    }),
  )

/** Lives through an hour, in which the key expires and is loaded again. */
export const virtualHour = (): Promise<number> =>
  timed(
    Effect.gen(function* () {
      const five = withFive(
        products(async (id) => product(id)),
        Stream.make(1),
        1_000,
      )
      const cache = yield* Pipeline.build(five.pipe(withLocalTier()))
      yield* Effect.replicateEffect(Effect.andThen(cache.get(1), TestClock.adjust("1 minute")), 60)
      const { loads } = yield* cache.stats
      if (loads < 2) throw new Error(`An hour made ${loads} loads of a key that lives for half of it`)
    }).pipe(Effect.scoped, Effect.provide(Layer.provideMerge(TestStore.layer(), TestClock.layer()))),
  )
