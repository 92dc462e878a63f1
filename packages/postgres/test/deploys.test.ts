/** Processes of different releases, modules and stores, on real Postgres and real Redis. */
import { startProxy, startRedis } from "@seawall/servers"
import { Effect, Fiber } from "effect"
import { expect } from "vitest"
import { program, startChild } from "./children.ts"
import { eventually, feed, ITEMS, onPostgres, quietFor, range, shared } from "./support.ts"

const IDS = range(1, 6)
const sharedRedis = shared(startRedis())

const test = (name, steps) =>
  onPostgres(name, function* (given) {
    const { server, database, run, values } = given
    yield* run(`${ITEMS};\nINSERT INTO items SELECT generate_series(1, ${IDS.length})`)
    const defaults = {
      postgres: server.url.replace(/postgres$/, database),
      redis: (yield* sharedRedis).url,
      prefix: database,
    }
    const start = (settings) => startChild(program("release"), { ...defaults, modules: [["a"]], ...settings })
    const raise = (id) => run(`UPDATE items SET price = price + 1 WHERE id = ${id}`)
    /** Waits until every cache of these processes has every price, which also fills them. */
    const current = (...nodes) =>
      Effect.flatMap(values("SELECT price FROM items ORDER BY id"), (prices) =>
        eventually(
          Effect.forEach(nodes, (node) => node.call("get", IDS)),
          (answers) => {
            for (const answer of answers.flat()) expect(answer).toEqual(prices)
          },
        ),
      )
    /** Changes each row once, over several polls, so that a change which one consumer took from another would show. */
    const follow = (...nodes) =>
      Effect.all([current(...nodes), Effect.forEach(IDS, (id) => Effect.delay(raise(id), 120)), current(...nodes)])
    const counts = (count, ...nodes) =>
      Effect.forEach(nodes, (node) => Effect.map(node.call("state"), (state) => state[count]))
    const sweptBy = (node) => eventually(counts("sweeps", node), ([sweeps]) => expect(sweeps).toBeGreaterThan(0))
    const untilConsumers = (count) => eventually(given.consumers, (kept) => expect(kept, "consumers").toBe(count))
    yield* steps({ ...given, start, raise, current, follow, counts, sweptBy, untilConsumers })
  })

const sum = (counts) => counts.reduce((a, b) => a + b)

test("a rolling deploy that adds a cache leaves no entry old, sweeps nothing, and then lets go of the outbox", function* (given) {
  const { start, raise, current, follow, counts, sweptBy, depth, untilConsumers } = given
  const keepFor = "8 seconds"
  const nodes = [yield* Effect.tap(start({ keepFor }), sweptBy)]
  nodes.push(...(yield* Effect.replicateEffect(start({ keepFor }), 3, { concurrency: 3 })))
  let [writes, sweeps] = [0, 0]
  const write = Effect.suspend(() => raise(1 + ((writes++ * 7) % IDS.length)))
  const steadily = Effect.forkChild(Effect.forever(Effect.delay(write, 100)))
  for (const index of range(0, 3)) {
    const writing = yield* steadily
    const next = yield* start({ keepFor, modules: [["a", "b"]] })
    yield* Effect.forEach([...nodes, next], (node) => node.call("get", IDS))
    sweeps += sum(yield* counts("sweeps", nodes[index]))
    // One leaves in good order, and the next is killed.
    yield* Effect.andThen(index % 2 === 0 ? nodes[index].call("stop") : Effect.void, nodes[index].kill)
    nodes[index] = next
    yield* Effect.andThen(Fiber.interrupt(writing), index === 1 ? follow(...nodes) : current(...nodes))
  }
  // The old release's 8 seconds or the trail's 10, and a few rounds of upkeep and cleaning.
  yield* eventually(Effect.delay(depth, 500), (rows) => expect(rows).toBe(0), 18_000)
  yield* untilConsumers(1)
  expect(sweeps + sum(yield* counts("sweeps", ...nodes)), "only the first process's first").toBe(1)
})

test("processes of one release share the work, and hold rows back for a minute", function* (given) {
  const { start, follow, counts, consumers, drained, values } = given
  const nodes = [yield* start(), yield* start()]
  yield* Effect.all([follow(...nodes), follow(...nodes), drained])
  expect([yield* consumers, sum(yield* counts("rows", ...nodes))]).toEqual([1, 2 * IDS.length])
  const [seconds] = yield* values(`SELECT extract(epoch FROM expires_at - now())::int FROM ${feed.consumers}`)
  expect(seconds).toSatisfy((left) => left > 35 && left <= 60)
})

test("two modules that watch one table both get every change, in whichever order they start", function* ({
  start,
  follow,
}) {
  yield* follow(yield* start({ modules: [["a"], ["b"]] }), yield* start({ modules: [["b"], ["a"]] }))
})

test("two prefixes and two memory stores each get every change, and start with a sweep", function* ({
  start,
  follow,
  sweptBy,
}) {
  const stores = [{}, { prefix: "second" }, { redis: undefined }, { redis: undefined }]
  yield* follow(...(yield* Effect.forEach(stores, (store) => Effect.tap(start(store), sweptBy))))
})

test("a service with other caches on the same store starts with a sweep", function* ({ start, sweptBy }) {
  yield* Effect.forEach(["a", "b"], (cache) => Effect.tap(start({ modules: [[cache]] }), sweptBy))
})

test("a new `version` takes no change from the old one, and sweeps nothing", function* ({
  start,
  follow,
  counts,
  sweptBy,
  untilConsumers,
}) {
  const old = yield* Effect.tap(start({ modules: [["a", "b"]], idle: ["b"] }), sweptBy)
  const next = yield* start({ modules: [["a", "b"]], version: 2 })
  yield* Effect.andThen(follow(old, next), untilConsumers(2))
  expect(yield* counts("sweeps", next)).toEqual([0])
})

test("a new cache that loaded just before its watcher started gets the change in between", function* (given) {
  const { start, raise, current, counts, sweptBy } = given
  const old = yield* Effect.tap(start(), sweptBy)
  const next = yield* start({ modules: [["a", "b"]], late: true })
  yield* Effect.all([current(next), raise(1), current(old), next.call("watch"), current(next)])
  expect(yield* counts("sweeps", next)).toEqual([0])
})

test("a rollback sweeps nothing, and a cache that was left without a watcher is swept on its return", function* (given) {
  const { start, raise, current, counts, sweptBy, untilConsumers } = given
  const [old, next] = [{ keepFor: "5 seconds" }, { keepFor: "5 seconds", modules: [["a", "b"]] }]
  const first = yield* Effect.tap(start(next), sweptBy)
  yield* Effect.all([current(first), first.kill, raise(1)])
  const back = yield* start(old)
  yield* Effect.all([current(back), untilConsumers(1)])
  expect(yield* counts("sweeps", back)).toEqual([0])
  yield* Effect.flatMap(start(next), (again) => Effect.andThen(sweptBy(again), current(again)))
})

test("a release that returns after its changes were let go is swept, although another had its caches open", function* (given) {
  const { start, raise, current, sweptBy, untilConsumers } = given
  const next = { keepFor: "5 seconds", modules: [["a", "b"]], version: 2 }
  const first = yield* Effect.tap(start(next), sweptBy)
  yield* Effect.all([current(first), first.kill, start({ modules: [["a", "b"]], idle: ["b"] }), raise(1)])
  yield* untilConsumers(1)
  yield* Effect.flatMap(start(next), (again) => Effect.andThen(sweptBy(again), current(again)))
})

test("a store that is down at start, or is flushed, parts no processes for good and loses no change", function* (given) {
  const { start, raise, current, follow, counts, sweptBy, consumers, untilConsumers } = given
  const redis = yield* startRedis()
  const proxy = yield* startProxy(redis)
  const first = yield* Effect.tap(start({ redis: redis.url }), sweptBy)
  yield* Effect.all([current(first), first.kill, raise(1), proxy.refuse])
  const second = yield* start({ redis: proxy.url })
  yield* Effect.all([quietFor(500), proxy.retarget(redis)])
  yield* eventually(counts("rows", second), (rows) => expect(rows).toEqual([1]))
  expect([yield* consumers, yield* counts("sweeps", second)], "under another address too").toEqual([1, [0]])

  yield* Effect.andThen(
    Effect.promise(() => redis.admin.flushall()),
    untilConsumers(2),
  )
  yield* follow(second, yield* start({ redis: redis.url }))
  expect(yield* consumers, "the one from before the flush, and one more").toBe(2)
})
