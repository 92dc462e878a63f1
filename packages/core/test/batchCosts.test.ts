import { CacheStore, Pipeline, Tags } from "@seawall/core"
import { Effect, Fiber, Option, Schema } from "effect"
import { expect } from "vitest"
import { after, Logs, scenario, start } from "./support.ts"

const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index)
const shuffled = (count) => range(count).map((index) => (index * 617) % count)
const same = (ids) => Effect.succeed(ids.map((id) => [id, id]))

/** A cache of integers, with the sizes of its calls and the bytes that it has sent to the store. */
const open = Effect.fnUntraced(function* (name, answer, options = {}) {
  const shared = yield* CacheStore
  const cost = { calls: [], bytes: 0 }
  const counting = (...args) =>
    Effect.map(shared.open(...args), (inner) => ({
      ...inner,
      apply: (operations) => {
        for (const one of operations) if (one._tag === "Commit") cost.bytes += JSON.stringify(one).length
        return inner.apply(operations)
      },
    }))
  const lookupMany = (ids) => Effect.suspend(() => (cost.calls.push(ids.length), answer(ids)))
  const pipeline = Pipeline.make({ name, key: Schema.Int, value: Schema.Int, ttl: "1 hour", lookupMany, ...options })
  const cache = yield* Effect.provideService(Pipeline.build(pipeline), CacheStore, { open: counting })
  const stored = (ids) => Effect.map(Effect.forEach(ids, cache.getSuccess), (all) => all.filter(Option.isSome).length)
  return { ...cache, cost, stored }
})

const finish = Effect.fnUntraced(function* (effect, stepMs) {
  const fiber = yield* start(effect)
  while (fiber.pollUnsafe() === undefined) yield* after(stepMs)
  return yield* Fiber.join(fiber)
})

scenario("a thousand keys that each get another are stored in under 5 MB, and follow it", function* () {
  const inner = yield* open("inner", same)
  const outer = yield* open("outer", (ids) => Effect.andThen(inner.getMany(ids), same(ids)))
  expect(yield* outer.getMany(range(1_000))).toEqual(range(1_000))
  expect(outer.cost.bytes).toSatisfy((bytes) => bytes > 0 && bytes < 5_000_000)
  expect(yield* outer.stored(range(1_000))).toBe(1_000)
  yield* inner.invalidate(7)
  expect([yield* outer.stored([7]), yield* outer.stored(range(1_000))]).toEqual([0, 900])
  yield* outer.getMany(range(1_000, 1_000))
  expect(outer.cost.calls).toEqual([1_000, ...Array(20).fill(100)])
  expect(yield* Logs).toEqual([expect.stringContaining("made again in smaller calls")])
})

for (const [rows, each] of [
  [501, 2],
  [40, 60],
  [3, 600],
]) {
  scenario(`${rows} rows that add ${each} tags each are stored`, function* () {
    const tagsOf = (id) => range(each).map((index) => `${id}:${index}`)
    const cache = yield* open("row", (ids) =>
      Effect.andThen(
        Effect.forEach(ids.flatMap(tagsOf), (tag) => Tags.add(tag)),
        same(ids),
      ),
    )
    yield* cache.getMany(range(rows))
    expect(yield* cache.stored(range(rows))).toBe(rows)
    yield* (yield* Tags.make()).invalidate("2:1")
    expect(yield* cache.stored([2])).toBe(0)
  })
}

scenario("calls that rest on little stay whole, and grow again when they come to", function* () {
  const inner = yield* open("inner", same)
  let needs = () => range(20)
  const outer = yield* open("outer", (ids) => Effect.andThen(inner.getMany(needs(ids)), same(ids)))
  yield* Effect.andThen(outer.get(0), outer.getMany(range(1_000, 1)))
  expect(outer.cost.calls).toEqual([1, 1_000])
  needs = (ids) => ids
  yield* outer.getMany(range(200, 2_000))
  needs = () => []
  yield* Effect.andThen(outer.getMany(range(100, 3_000)), outer.getMany(range(1_000, 4_000)))
  expect(outer.cost.calls.slice(2)).toEqual([200, 100, 100, 100, 1_000])
})

scenario("a heavy call that took a third of loadTimeout is used, and the next are smaller", function* () {
  const inner = yield* open("inner", same)
  const outer = yield* open("outer", (ids) => Effect.delay(Effect.andThen(inner.getMany(ids), same(ids)), "11 seconds"))
  for (const from of [0, 200]) yield* finish(outer.getMany(range(200, from)), 1_000)
  expect(outer.cost.calls).toEqual([200, 100, 100])
})

/** Each row's value is its depth, for which it gets its parent after a query of `latency`. */
const openDepths = Effect.fnUntraced(function* (name, parentOf, latency) {
  const cache = yield* open(
    name,
    Effect.fnUntraced(function* (ids) {
      yield* Effect.sleep(latency)
      const children = ids.filter((id) => id > 0)
      const above = yield* cache.getMany(children.map(parentOf))
      return [...children.map((id, index) => [id, above[index] + 1]), ...(ids.includes(0) ? [[0, 0]] : [])]
    }),
  )
  return cache
})

for (const [order, keysOf] of Object.entries({
  "in order": range,
  "in reverse": (count) => range(count).reverse(),
  shuffled,
})) {
  scenario(
    `a tree of ten times the rows, ${order}, costs the source and the store at most fifteen times as much`,
    function* () {
      const costs = []
      for (const count of [100, 1_000]) {
        const tree = yield* openDepths(`tree${count}`, (id) => id >> 1, 10)
        const ids = keysOf(count)
        expect(yield* finish(tree.getMany(ids), 10)).toEqual(ids.map((id) => 32 - Math.clz32(id)))
        const { calls, bytes } = tree.cost
        costs.push({ calls: calls.length, keys: calls.reduce((sum, keys) => sum + keys), bytes })
        expect(yield* tree.stored(ids)).toBe(count)
      }
      for (const cost of ["calls", "keys", "bytes"])
        expect(costs[1][cost] / costs[0][cost], cost).toBeLessThanOrEqual(15)
      expect(costs[1].keys).toBeLessThanOrEqual(4_000)
      expect(costs[1].bytes).toBeLessThan(2_000_000)
    },
  )

  scenario(`a chain of 300, ${order}, loads within loadTimeout`, function* () {
    const chain = yield* openDepths("chain", (id) => id - 1, 500)
    expect(yield* finish(chain.getMany(keysOf(300)), 500)).toEqual(keysOf(300))
    expect(chain.cost.calls.reduce((sum, keys) => sum + keys)).toBeLessThanOrEqual(4 * 300)
  })
}

scenario("rows that get a few rows of their own cache stay in one call", function* () {
  const tree = yield* openDepths("tree", (id) => (id > 10 ? 1 + (id % 10) : 0), 10)
  yield* finish(tree.getMany(range(1_000, 100)), 10)
  expect(tree.cost.calls).toEqual([1_000, 10, 1])
})
