import { Pipeline, Tags, withJitter, withLocalTier, withLogicalExpiry, withNullSentinel } from "@seawall/core"
import { Clock, Effect, Fiber, Option, Schema } from "effect"
import { expect } from "vitest"
import { after, Logs, makeTable, none, otherProcess, scenario, settle, some, start } from "./support.ts"

const build = (name, ttl, lookup, ...strategies) =>
  Pipeline.build(Pipeline.make({ name, value: Schema.Boolean, ttl, lookup }).pipe(...strategies))

/** A session that ends at 300 ms, and says so through its ttl function. */
const makeSessions = Effect.flatMap(Clock.Clock, (clock) =>
  build(
    "session",
    (live) => (live ? 300 - clock.currentTimeMillisUnsafe() : "1 hour"),
    () => Effect.map(Clock.currentTimeMillis, (now) => now < 300),
  ),
)

const tiers = {
  plain: [],
  "in a local tier": [withLocalTier()],
  "under staleFor": [withLogicalExpiry({ staleFor: "1 hour" })],
}
for (const [name, strategies] of Object.entries(tiers)) {
  scenario(`a permission, ${name}, ends with the session that it was made from, through any depth`, function* () {
    const sessions = yield* makeSessions
    const roles = yield* build("role", "1 hour", sessions.get)
    const permissions = yield* (yield* otherProcess).run(build("permission", "1 hour", roles.get, ...strategies))
    const direct = yield* build("direct", "1 hour", roles.get, ...strategies)
    yield* Effect.all([
      sessions.get("s"),
      after(100),
      roles.get("s"),
      after(100),
      direct.get("s"),
      permissions.get("s"),
      after(99),
    ])
    expect([yield* direct.getSuccess("s"), yield* permissions.getSuccess("s")]).toEqual([some(true), some(true)])
    yield* after(1)
    expect([yield* direct.get("s"), yield* permissions.get("s"), yield* Logs]).toEqual([false, false, []])
  })
}

scenario("a get that begins after the deadline does not share a load that read the session before it", function* () {
  const sessions = yield* makeSessions
  const permissions = yield* build("permission", "1 hour", (key) => Effect.tap(sessions.get(key), Effect.sleep(500)))
  const early = yield* Effect.tap(start(permissions.get("s")), settle)
  yield* after(400)
  const late = yield* start(permissions.get("s"))
  yield* Effect.repeat(after(100), { times: 8 })
  expect(yield* Fiber.joinAll([early, late])).toEqual([true, false])
})

scenario("an entry lasts for at most the shortest fixed ttl below it, which is logged once", function* () {
  const bottom = yield* build("bottom", "1 minute", () => Effect.succeed(true))
  const middle = yield* build("middle", "1 day", bottom.get)
  const top = yield* build("top", "1 hour", middle.get)
  yield* Effect.all([middle.getMany(["a", "b"]), after("50 seconds"), top.getMany(["a", "b"]), after(59_999)])
  expect([yield* middle.getSuccess("a"), yield* top.getSuccess("a")]).toEqual([none, some(true)])
  yield* after(1)
  expect(yield* top.getSuccess("a")).toEqual(none)
  expect(yield* Logs).toEqual([
    expect.stringMatching(/"middle": .* shorter ttl/),
    expect.stringMatching(/"top": .* shorter ttl/),
  ])
})

scenario("jitter still spreads the entries that an inner ttl bounds, and an equal ttl is not logged", function* () {
  const bottom = yield* build("bottom", "100 seconds", () => Effect.succeed(true))
  const top = yield* build("top", "100 seconds", bottom.get, withJitter())
  const keys = Array.from({ length: 200 }, (_, index) => `${index}`)
  const left = Effect.map(Effect.forEach(keys, top.getSuccess), (found) => found.filter(Option.isSome).length)
  yield* Effect.andThen(top.getMany(keys), after(99_900))
  expect(yield* left).toBeLessThan(20)
  yield* after(100)
  expect([yield* left, yield* Logs]).toEqual([0, []])
})

scenario("an entry that was made from a stored absence lasts no longer than absences do", function* () {
  const rows = yield* Pipeline.build(
    makeTable({})
      .pipeline({ ttl: "1 hour" })
      .pipe(withNullSentinel({ ttl: "1 minute" })),
  )
  const exists = yield* build("exists", "1 hour", (key) => Effect.map(rows.get(key), Option.isSome))
  yield* Effect.andThen(exists.get("a"), after(59_999))
  expect(yield* exists.getSuccess("a")).toEqual(some(false))
  yield* after(1)
  expect(yield* exists.getSuccess("a")).toEqual(none)
})

scenario("an untracked get passes on no lifetime", function* () {
  const sessions = yield* makeSessions
  const top = yield* build("top", "1 hour", (key) => Tags.untracked(sessions.get(key)))
  yield* Effect.andThen(top.get("s"), after("59 minutes"))
  expect(yield* top.getSuccess("s")).toEqual(some(true))
})

for (const [name, answer] of Object.entries({ absence: Effect.succeedNone, error: Effect.fail("down") })) {
  scenario(`a value made from an ${name} of a cache with a ttl function does not outlast it`, function* () {
    let isThere = false
    const lookup = () => (isThere ? Effect.succeedSome("there") : answer)
    const sessions = yield* Pipeline.build(makeTable().pipeline({ ttl: () => 300, lookup }))
    const permissions = yield* build("permission", "1 hour", (key) =>
      sessions.get(key).pipe(
        Effect.map(Option.isSome),
        Effect.orElseSucceed(() => false),
      ),
    )
    yield* permissions.get("s")
    isThere = true
    expect([yield* permissions.get("s"), yield* Logs]).toEqual([true, [expect.stringContaining("gives no time")]])
  })
}
