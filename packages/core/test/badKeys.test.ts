import { Pipeline, withBulkhead, withCircuitBreaker, withLogicalExpiry, withNullSentinel } from "@seawall/core"
import { Effect, Fiber, Schema } from "effect"
import { expect } from "vitest"
import { after, Logs, none, scenario, some, start } from "./support.ts"

const keysUpTo = (count, prefix = "k") => Array.from({ length: count }, (_, index) => `${prefix}${index}`)

/** A table that refuses a whole query for one bad key, and finds a row by any spelling that `spell` undoes. */
const open = Effect.fnUntraced(function* (strategies = [], spell = (key) => key.toLowerCase()) {
  const source = { calls: [], version: 1, before: () => Effect.void }
  const lookupMany = Effect.fnUntraced(function* (keys) {
    source.calls.push(keys.length)
    yield* source.before()
    if (keys.some((key) => key.startsWith("bad"))) return yield* Effect.fail("syntax")
    if (keys.includes("throws")) throw new Error("not a number")
    return keys.map(spell).flatMap((key) => (key.startsWith("absent") ? [] : [[key, some(source.version)]]))
  })
  const pipeline = Pipeline.make({ name: "row", value: Schema.Option(Schema.Int), ttl: "1 hour", lookupMany })
  const cache = yield* Pipeline.build(pipeline.pipe(withNullSentinel(), ...strategies))
  const outcome = (key) =>
    cache.get(key).pipe(
      Effect.catch((error) => Effect.succeed(error.reason?._tag ?? error._tag ?? error)),
      Effect.catchDefect(({ message }) => Effect.succeed(message)),
    )
  return { source, cache, each: (keys) => Effect.forEach(keys, outcome, { concurrency: "unbounded" }) }
})

scenario("a bad key fails alone, wherever it stands", function* () {
  const { source, each } = yield* open()
  for (let place = 0; place <= 19; place++) {
    const keys = keysUpTo(19, `${place}-`).toSpliced(place, 0, "bad")
    source.calls = []
    expect(yield* each(keys)).toEqual(keys.map((key) => (key === "bad" ? "syntax" : some(1))))
    expect(source.calls.length).toBeLessThanOrEqual(13)
  }
  expect(yield* each(["throws", "a", "absent"])).toEqual(["not a number", some(1), none])
})

scenario("so do a hundred among a thousand, be they together or spread", function* () {
  const { each } = yield* open()
  for (const [name, isBad] of Object.entries({
    together: (at) => at >= 400 && at < 500,
    spread: (at) => at % 10 === 0,
  })) {
    const keys = keysUpTo(1_000, name).map((key, at) => (isBad(at) ? `bad${key}` : key))
    expect(yield* each(keys)).toEqual(keys.map((_, at) => (isBad(at) ? "syntax" : some(1))))
  }
})

scenario("one caller's bad keys fail no other's, however many they are and whatever it sent before", function* () {
  for (const count of [1, 2, 3, 30, 300]) {
    const { cache } = yield* open()
    const bad = Effect.flip(cache.getMany(keysUpTo(count, "bad")))
    for (let round = 0; round < 12; round++) {
      yield* Effect.replicateEffect(bad, round % 3)
      const good = cache.get(`${count}-${round}`)
      const both = yield* Effect.all(round % 2 === 0 ? { bad, good } : { good, bad }, { concurrency: 2 })
      expect(both).toEqual({ bad: "syntax", good: some(1) })
    }
  }
})

scenario("bad keys at both ends do not pass for an outage for long", function* () {
  const { each } = yield* open()
  yield* each(["bad1", "bad2"])
  const rounds = yield* Effect.forEach("abcd", (key) => each([`bad1${key}`, key, `bad2${key}`]))
  expect(rounds.map(([, between]) => between)).toEqual(["syntax", "syntax", "syntax", some(1)])
})

scenario("a call that fails after its callers have left is logged once", function* () {
  const { source, cache } = yield* open()
  source.before = () => Effect.delay(Effect.fail("down"), 10)
  for (const count of [1, 2]) {
    yield* Fiber.interrupt(yield* start(cache.getMany(keysUpTo(20))))
    yield* Effect.replicateEffect(after(10), 5)
    expect(yield* Logs).toEqual(Array(count).fill('Cache "row": a lookup failed after its callers had left.'))
  }
})

scenario("one that fails a getMany is not logged, though that leaves its other keys", function* () {
  const { cache } = yield* open()
  expect(yield* Effect.flip(cache.getMany(keysUpTo(20, "bad")))).toBe("syntax")
  yield* after(0)
  expect(yield* Logs).toEqual([])
})

scenario("a bad key keeps no other from its background reload", function* () {
  const { source, cache, each } = yield* open([withLogicalExpiry({ staleFor: "1 day" })])
  const keys = keysUpTo(19)
  yield* Effect.all([cache.getMany(keys), cache.set("bad", some(1)), after("61 minutes")])
  source.version = 2
  yield* Effect.all([each(["bad", ...keys]), after(100), after(100)])
  expect(yield* Effect.forEach(keys, cache.getSuccess)).toEqual(keys.map(() => some(some(2))))
})

scenario("a row that comes back in another spelling fails its key alone, and is never absent", function* () {
  const { source, cache, each } = yield* open()
  expect(yield* each(["A", "b", "absent"])).toEqual(["InvalidKey", some(1), none])
  expect(yield* each(["C", "c", "absent2"])).toEqual(["InvalidKey", some(1), none])
  expect(yield* each(["Absent3", "absent3"])).toEqual([none, none])
  expect([source.calls, yield* cache.getSuccess("C")]).toEqual([[3, 3, 1, 2], none])
})

scenario("the same for leading zeros, punctuation, and a spelling that could not be guessed", function* () {
  const spellings = { "007": "7", "{a-b}": "ab", café: "cafe", eight: "8" }
  const { each } = yield* open([], (key) => spellings[key] ?? key)
  for (const key of ["007", "{a-b}", "café"])
    expect(yield* each([key, spellings[key]])).toEqual(["InvalidKey", some(1)])
  expect(yield* each(["absent", "eight", "nine", "absent2"])).toEqual([none, "InvalidKey", some(1), none])
})

scenario("the retries are one call to a breaker and a bulkhead", function* () {
  const guards = [withCircuitBreaker({ minimumCalls: 4 }), withBulkhead({ concurrency: 1, queue: 0 })]
  const { source, each } = yield* open(guards)
  for (const prefix of "ab") expect(yield* each(["bad1", "bad2", prefix])).toEqual(["syntax", "syntax", some(1)])
  source.before = () => Effect.fail("down")
  for (const error of ["down", "down", "CircuitOpen"]) expect(yield* each(["c", "d"])).toEqual([error, error])
})

scenario("a source that is down is asked three more times, and then twice more for each call", function* () {
  const { source, each } = yield* open()
  source.before = () => Effect.fail("down")
  for (const prefix of "abc") expect(new Set(yield* each(keysUpTo(1_000, prefix)))).toEqual(new Set(["down"]))
  expect(source.calls).toEqual([1_000, 1, 1, 1, 1_000, 1, 1, 1_000, 1, 1])
})

scenario("one that goes down during the retries is soon left alone", function* () {
  const { source, each } = yield* open()
  source.before = () => (source.calls.length > 3 ? Effect.fail("down") : Effect.void)
  expect(yield* each([...keysUpTo(999), "bad"])).toContainEqual(some(1))
  expect(source.calls.length).toBeLessThanOrEqual(12)
})

const slow = {
  loadTimeout: [Effect.never, "LoadTimeout"],
  "the lookup's own timeout": [Effect.timeout(Effect.never, 100), "TimeoutError"],
  "the database's": [
    Effect.fail({ _tag: "SqlError", reason: { _tag: "StatementTimeoutError" } }),
    "StatementTimeoutError",
  ],
  "a failure that took a third of loadTimeout": [Effect.delay(Effect.fail("down"), "10 seconds"), "down"],
}
for (const [name, [before, error]] of Object.entries(slow)) {
  scenario(`no retry follows ${name}`, function* () {
    const { source, each } = yield* open()
    source.before = () => before
    const gets = yield* start(each(["a", "b"]))
    yield* after("1 minute")
    expect([yield* Fiber.join(gets), source.calls]).toEqual([[error, error], [2]])
  })
}
