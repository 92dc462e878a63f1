// For a longer search, set SEAWALL_RUNS and SEAWALL_SEED.
import { MemoryStore, Pipeline, withLocalTier } from "@seawall/core"
import { Effect, Option, Result, Schema } from "effect"
import fc from "fast-check"
import { expect, it } from "vitest"
import { build, plans, portrait, twinOf } from "./schemas.ts"

const numRuns = Number(process.env.SEAWALL_RUNS ?? 100)
const seed = Number(process.env.SEAWALL_SEED ?? 1)

/** Runs `body` for many plans, each with a dozen of its values and a store of its own. */
const property = (name, body) =>
  it(
    name,
    () =>
      fc.assert(
        fc.asyncProperty(plans, fc.noShrink(fc.integer()), (plan, valueSeed) => {
          const [schema, values] = build(plan)
          const samples = fc.sample(values, { numRuns: 12, seed: valueSeed })
          const mentions = (pattern) => pattern.test(JSON.stringify(plan))
          const run = Effect.gen(() => body({ plan, schema, samples, mentions }))
          return run.pipe(Effect.scoped, Effect.provide(MemoryStore.layer()), Effect.runPromise)
        }),
        { numRuns, seed },
      ),
    numRuns * 200,
  )

const pipelineOf = (options) => Pipeline.make({ name: "n", ttl: "1 hour", ...options })

const mirrorOf = (key) =>
  Pipeline.build(pipelineOf({ key, value: Schema.String, lookup: (given) => Effect.succeed(portrait(given)) }))

property(
  "keys that differ in anything have an entry each, and the lookup gets all of it",
  function* ({ schema, samples }) {
    const cache = yield* mirrorOf(schema)
    for (const key of samples) expect(yield* cache.get(key)).toBe(portrait(key))
  },
)

property(
  "equal keys share an entry, whatever their order and their unlisted fields",
  function* ({ schema, samples, mentions }) {
    const cache = yield* mirrorOf(schema)
    const extra = mentions(/Record|Open|"Json"/) ? {} : { unlisted: 1 }
    for (const key of samples) yield* cache.getMany([key, twinOf(key, extra)])
    expect((yield* cache.stats).loads).toBe(new Set(samples.map(portrait)).size)
  },
)

property("a value comes back equal or is refused", function* ({ schema, samples, mentions }) {
  const pipeline = pipelineOf({ key: Schema.Int, value: schema, lookup: (index) => Effect.succeed(samples[index]) })
  const [plain, tiered] = [yield* Pipeline.build(pipeline), yield* Pipeline.build(pipeline.pipe(withLocalTier()))]
  for (const [index, value] of samples.entries()) {
    const result = yield* Effect.result(plain.getMany([index, index]))
    if (Result.isFailure(result)) {
      expect(result.failure.reason._tag).toBe("InvalidValue")
      expect(mentions(/Union|Subclass|Open|Lossy|JsonText/), `${portrait(value)} was refused`).toBe(true)
      continue
    }
    const answers = [...result.success, yield* plain.get(index), yield* tiered.get(index), yield* tiered.get(index)]
    for (const answer of answers) expect(portrait(answer)).toBe(portrait(value))
  }
})

property(
  "once its unions are reordered, a Schema reads an entry as it was written, or misses",
  function* ({ plan, schema, samples }) {
    for (const version of [undefined, "mine"]) {
      const cacheOf = (value) =>
        Pipeline.build(pipelineOf({ key: Schema.Int, value, version, lookup: () => Effect.fail("miss") }))
      const [before, after] = [yield* cacheOf(schema), yield* cacheOf(build(plan, true)[0])]
      for (const [index, value] of samples.entries()) {
        yield* Effect.ignore(before.set(index, value))
        const [written, read] = [yield* Effect.option(before.get(index)), yield* Effect.option(after.get(index))]
        if (Option.isSome(read)) expect(portrait(read)).toBe(portrait(written))
      }
    }
  },
)
