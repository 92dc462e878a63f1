// The files in `golden/` are what release 0.1.0 wrote. A change to them strands the entries of every running cache.
import { readFileSync } from "node:fs"
import { CacheStore, Pipeline, Strategy } from "@seawall/core"
import { Effect, Schema } from "effect"
import { expect } from "vitest"
import { keys, values } from "./golden/samples.ts"
import { scenario } from "./support.ts"

const golden = (file) => JSON.parse(readFileSync(new URL(`golden/${file}.json`, import.meta.url), "utf8"))

const pipelineOf = (options) =>
  Pipeline.make({ value: Schema.Int, ttl: 9, lookup: () => Effect.succeed(1), ...options })

scenario("keys keep their text", function* () {
  const texts = {}
  for (const [name, [key, ...samples]] of Object.entries(keys)) {
    const hooks = ({ idOf }) => Effect.sync(() => ((texts[name] = samples.map((sample) => idOf(sample))), {}))
    yield* Pipeline.build(pipelineOf({ name, key }).pipe(Strategy.make({ name: "texts", hooks })))
  }
  expect(texts).toEqual(golden("keys"))
})

scenario("values keep their default version and their JSON, and are read back from it", function* () {
  const stored = {}
  for (const [name, [value, ...samples]] of Object.entries(values)) {
    const cache = yield* Pipeline.build(pipelineOf({ name, value, lookup: () => Effect.die("a miss") }))
    const ids = samples.map((_, index) => `${index}`)
    for (const id of ids) yield* cache.set(id, samples[id])
    const texts = yield* (yield* (yield* CacheStore).open(name, () => {})).read(ids)
    const slots = texts.map((text) => JSON.parse(text)[0])
    stored[name] = [slots[0].version, ...slots.map((slot) => JSON.stringify(slot.value))]
    expect(yield* cache.getMany(ids), name).toEqual(samples)
  }
  expect(stored).toEqual(golden("values"))
})
