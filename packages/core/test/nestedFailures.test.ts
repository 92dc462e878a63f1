import { CacheStore, Pipeline, withDistributedMutex } from "@seawall/core"
import { Effect, Exit, Fiber, Latch, Option, Schema } from "effect"
import { expect } from "vitest"
import { after, otherProcess, scenario, settle, start } from "./support.ts"

const build = (name, source, ...strategies) =>
  Pipeline.build(
    Pipeline.make({ name, key: Schema.Int, value: Schema.Int, ttl: "1 hour", ...source }).pipe(...strategies),
  )
const same = (ids) => ids.map((id) => [id, id])
const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index)

const sources = {
  lookup: (lookup) => ({ lookup }),
  lookupMany: (lookup) => ({
    lookupMany: (ids) => Effect.forEach(ids, (id) => Effect.map(lookup(id), (value) => [id, value])),
  }),
}

for (const [name, source] of Object.entries(sources)) {
  /** A load of a row has found none and is about to fail. Then another process inserts the row, unheard. */
  const overtakenError = Effect.gen(function* () {
    const [here, there] = [yield* otherProcess, yield* otherProcess]
    const [answer, proceed] = [Latch.makeUnsafe(), Latch.makeUnsafe(true)]
    let exists = false
    const open = Effect.gen(function* () {
      const find = () =>
        Effect.suspend(() => Effect.andThen(answer.await, exists ? Effect.succeed(1) : Effect.fail("none")))
      const rows = yield* build("row", source(find))
      const middles = yield* build(
        "middle",
        source((id) => Effect.orElseSucceed(rows.get(id), () => 0)),
      )
      const pages = yield* build(
        "page",
        source((id) => Effect.tap(middles.get(id), proceed.await)),
        withDistributedMutex(),
      )
      return { rows, middles, pages }
    })
    const [mine, theirs] = [yield* here.run(open), yield* there.run(open)]
    yield* Effect.andThen(start(Effect.ignore(mine.rows.get(1))), settle)
    here.link.deaf = there.link.deaf = true
    yield* theirs.rows.write(
      1,
      Effect.sync(() => void (exists = true)),
    )
    return { mine, theirs, fail: Effect.andThen(Effect.replicateEffect(settle, 5), answer.open) }
  })

  scenario(`what a ${name} makes from the error of an earlier load is not stored`, function* () {
    const { mine, fail } = yield* overtakenError
    const page = yield* start(mine.pages.get(1))
    yield* Effect.andThen(fail, Fiber.join(page))
    expect([yield* mine.middles.get(1), yield* mine.pages.get(1)]).toEqual([1, 1])
  })

  scenario(`what a ${name} makes from the error of an earlier load is not handed off, at any depth`, function* () {
    const { mine, theirs, fail } = yield* overtakenError
    const store = yield* (yield* CacheStore).open("page", () => {})
    const lease = { key: "1", owner: "third" }
    const [{ number }] = yield* store.apply([{ _tag: "Claim", ...lease, leaseMs: 500, version: "x", wait: false }])
    const waiting = yield* start(theirs.pages.get(1))
    yield* store.apply([{ _tag: "Release", ...lease, number }])
    const page = yield* start(mine.pages.get(1))
    yield* Effect.all([after(0), after(0), after(100), fail, Fiber.join(page), after(100)])
    expect(yield* Fiber.join(waiting)).toBe(1)
  })

  scenario(`what a ${name} makes from the error of its own inner load is stored`, function* () {
    const rows = yield* build(
      "row",
      source(() => Effect.fail("none")),
    )
    const pages = yield* build(
      "page",
      source((id) => Effect.orElseSucceed(rows.get(id), () => 0)),
    )
    expect([yield* pages.get(1), yield* pages.getSuccess(1)]).toEqual([0, Option.some(0)])
  })
}

/** Levels of `lookupMany`, each of which gets `below(id)` from the next. */
const levels = Effect.fnUntraced(function* (depth, below, isBad) {
  const state = { calls: 0 }
  let top
  for (const level of range(depth + 1)) {
    const inner = top
    const read = (ids) => inner?.getMany(ids.flatMap(below)) ?? (ids.some(isBad) ? Effect.fail("bad") : Effect.void)
    const lookupMany = (ids) => Effect.suspend(() => (state.calls++, Effect.as(read(ids), same(ids))))
    top = yield* build(`level${level}`, { lookupMany })
  }
  return { state, top }
})

scenario("the retries of nested calls do not multiply", function* () {
  const { state, top } = yield* levels(
    8,
    () => [0, 1],
    () => true,
  )
  expect(yield* Effect.flip(top.get(0))).toBe("bad")
  expect(state.calls).toBe(1 + 3 * 8)
})

scenario("a bad key at the bottom of nested calls fails only the key above it", function* () {
  const { top } = yield* levels(
    3,
    (id) => [id],
    (id) => id === 5,
  )
  const exits = yield* Effect.forEach(range(8), (id) => Effect.exit(top.get(id)), { concurrency: "unbounded" })
  expect(exits).toEqual(range(8).map((id) => (id === 5 ? Exit.fail("bad") : Exit.succeed(id))))
})

scenario("a call that is made again can still retry a get by itself", function* () {
  let failures = 3
  const rows = yield* build("row", {
    lookup: (id) => Effect.suspend(() => (id === 0 && failures-- > 0 ? Effect.fail("bad") : Effect.succeed(id))),
  })
  const get = (id) => Effect.retry(rows.get(id), { times: 2 })
  const pages = yield* build("page", sources.lookupMany(get))
  expect(yield* pages.getMany([0, 1])).toEqual([0, 1])
})

/** Two processes, each with the named caches. `parentOf` gives the cache and the key that a row needs. */
const twoProcesses = Effect.fnUntraced(function* (names, parentOf) {
  const running = new Set()
  const state = { overlaps: 0, calls: 0 }
  const open = Effect.gen(function* () {
    const caches = {}
    for (const name of names) {
      const lookupMany = Effect.fnUntraced(function* (ids) {
        state.calls++
        for (const id of ids) if (running.size === running.add(name + id).size) state.overlaps++
        yield* Effect.addFinalizer(() => Effect.sync(() => ids.forEach((id) => running.delete(name + id))))
        yield* Effect.sleep(50)
        const parents = ids.map((id) => parentOf(name, id)).filter(Boolean)
        yield* Effect.forEach(parents, ([cache, id]) => caches[cache].get(id), { concurrency: "unbounded" })
        return same(ids)
      })
      caches[name] = yield* build(name, { lookupMany }, withDistributedMutex())
    }
    return caches
  })
  return { state, here: yield* (yield* otherProcess).run(open), there: yield* (yield* otherProcess).run(open) }
})

const within = Effect.fnUntraced(function* (millis, gets) {
  const fiber = yield* start(Effect.all(gets, { concurrency: 2 }))
  for (let now = 0; now < millis && fiber.pollUnsafe() === undefined; now += 50)
    yield* Effect.andThen(settle, after(50))
  return fiber.pollUnsafe()
})

scenario("calls in two processes that each need a key of the other both end, under the mutex", function* () {
  const parents = { 1: ["row", 120], 101: ["row", 20] }
  const { state, here, there } = yield* twoProcesses(["row"], (_, id) => parents[id])
  const keys = [range(20, 1), range(20, 101)]
  expect(yield* within(1_000, [here.row.getMany(keys[0]), there.row.getMany(keys[1])])).toEqual(Exit.succeed(keys))
  expect(state.overlaps).toBe(0)
})

scenario("so do calls of two caches, with a third between them", function* () {
  const parents = { user1: ["link", 1], link1: ["team", 2], team1: ["link", 2], link2: ["user", 2] }
  const { state, here, there } = yield* twoProcesses(["user", "team", "link"], (name, id) => parents[name + id])
  const keys = [1, 2]
  expect(yield* within(2_000, [here.user.getMany(keys), there.team.getMany(keys)])).toEqual(Exit.succeed([keys, keys]))
  expect(state.overlaps).toBe(0)
})

scenario("a call that waits half a second for another cache's key is not parted", function* () {
  const slow = build("row", { lookup: (id) => Effect.delay(Effect.succeed(id), 500) }, withDistributedMutex())
  const [mine, theirs] = [yield* slow, yield* (yield* otherProcess).run(slow)]
  const pages = yield* build("page", { lookupMany: (ids) => Effect.as(mine.get(0), same(ids)) })
  yield* start(theirs.get(0))
  expect(yield* within(1_000, [pages.getMany(range(8))])).toEqual(Exit.succeed([range(8)]))
  expect([(yield* pages.stats).loads, (yield* mine.stats).loads]).toEqual([1, 0])
})
