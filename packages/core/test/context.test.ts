import { AsyncLocalStorage } from "node:async_hooks"
import {
  CacheWriter,
  Pipeline,
  Strategy,
  withBloom,
  withBulkhead,
  withCircuitBreaker,
  withFallback,
  withLogicalExpiry,
} from "@seawall/core"
import { Context, Effect, Fiber, FiberSet, Option, Schema, Stream } from "effect"
import { afterAll, expect } from "vitest"
import { after, defectOf, makeTable, node, scenario, settle, some, start } from "./support.ts"

const requests = new AsyncLocalStorage()
afterAll(() => requests.disable())

class Connection extends Context.Service()("test/Connection") {}

/** Starts an effect as a request would, with its name in an AsyncLocalStorage and in a service. */
const startAs = (name, effect, connection = { name, open: true }) =>
  Effect.flatMap(Effect.context(), (context) => {
    const run = Effect.runForkWith(Context.add(context, Connection, connection))
    const release = Effect.sync(() => (connection.open = false))
    return Effect.tap(Effect.succeed(requests.run(name, () => run(Effect.ensuring(effect, release)))), settle)
  })
const as = (name, effect) => Effect.flatMap(startAs(name, effect), Fiber.join)

/** A pipeline whose every part notes the request that it sees. */
const watched = (options) => {
  const seen = []
  const note = (part, key) => void seen.push(`${part} ${key} ${requests.getStore()}`)
  const hooks = { load: (next) => (key) => (note("hook", key), next(key)) }
  const pipeline = Pipeline.make({
    name: "plan",
    value: Schema.Option(Schema.String),
    ttl: (_, key) => (note("ttl", key), "1 minute"),
    lookup: (key) =>
      Effect.delay(
        Effect.sync(() => (note("lookup", key), some(key))),
        10,
      ),
    ...options,
  }).pipe(
    Strategy.make({ name: "noting", hooks: Effect.succeed(hooks) }),
    withBulkhead({ concurrency: 1 }),
    withLogicalExpiry({ staleFor: "1 hour" }),
  )
  return { seen, note, pipeline }
}

const bothAsk = Effect.fnUntraced(function* (ask) {
  const callers = [yield* startAs("oak", ask("oak")), yield* startAs("elm", ask("elm"))]
  yield* Effect.andThen(after(10), after(10))
  yield* Fiber.joinAll(callers)
})

for (const [requireServicesAt, sees] of [
  ["construction", () => "undefined"],
  ["lookup", (key) => key],
]) {
  scenario(
    `with services at ${requireServicesAt}, all that runs for a load sees ${sees("its own key's request")}`,
    function* () {
      const { seen, pipeline } = watched({ requireServicesAt })
      const cache = yield* as("builder", Pipeline.build(pipeline))
      const expected = ["oak", "elm"]
        .flatMap((key) => ["hook", "lookup", "ttl"].map((part) => `${part} ${key} ${sees(key)}`))
        .sort()
      for (const ask of [cache.get, cache.refresh]) {
        yield* bothAsk(ask)
        expect(seen.splice(0).sort()).toEqual(expected)
      }
      yield* after("2 minutes")
      yield* bothAsk((key) => cache.getMany([key]))
      expect(seen.sort(), "in the background").toEqual(expected)
    },
  )
}

scenario("a filter's keys see nothing of the request that built the cache", function* () {
  const { seen, note, pipeline } = watched()
  const keys = Stream.suspend(() => (note("keys", "all"), Stream.empty))
  yield* as("builder", Pipeline.build(pipeline.pipe(withBloom({ capacity: 10, keys }))))
  yield* settle
  expect(seen).toEqual(["keys all undefined"])
})

scenario("a store that one lookup enters is not seen by the next", function* () {
  const lookup = (key) =>
    Effect.sync(() => {
      const before = requests.getStore()
      requests.enterWith(key)
      return some(String(before))
    })
  const cache = yield* Pipeline.build(makeTable().pipeline({ lookup }))
  expect(yield* cache.getMany(["a", "b"])).toEqual([some("undefined"), some("undefined")])
  expect(requests.getStore()).toBeUndefined()
})

scenario("a mutation, a fallback and the code after a get keep their own request", function* () {
  const current = Effect.sync(() => requests.getStore())
  const table = makeTable({}, 10)
  table.failing = true
  const cache = yield* node(table.pipeline().pipe(withFallback(() => Effect.map(current, some))))
  const work = Effect.all([Effect.map(cache.get("a"), Option.getOrNull), current, cache.write("a", current)])
  const callers = [yield* startAs("oak", work), yield* startAs("elm", work)]
  yield* after(10)
  expect(yield* Fiber.joinAll(callers)).toEqual([
    ["oak", "oak", "oak"],
    ["elm", "elm", "elm"],
  ])
})

scenario("a fallback has its caller's service, and the cache's where the caller has none", function* () {
  const table = makeTable()
  table.failing = true
  const cache = yield* as(
    "builder",
    Pipeline.build(table.pipeline().pipe(withFallback(() => Effect.map(Connection, ({ name }) => some(name))))),
  )
  expect([yield* as("caller", cache.get("a")), yield* cache.get("a")]).toEqual([some("caller"), some("builder")])
})

const onConnection = (whenClosed, ...strategies) =>
  Pipeline.build(
    makeTable()
      .pipeline({
        requireServicesAt: "lookup",
        loadTimeout: 1_000,
        lookup: () =>
          Effect.flatMap(Effect.delay(Connection, 100), ({ name, open }) =>
            open ? Effect.succeed(some(name)) : whenClosed,
          ),
      })
      .pipe(...strategies),
  )

for (const [how, whenClosed] of Object.entries({
  fails: Effect.fail("closed"),
  dies: Effect.die("closed"),
  "is interrupted": Effect.interrupt,
  hangs: Effect.never,
})) {
  scenario(
    `when a lookup ${how} because the caller who lent it services has left, the next lends its own`,
    function* () {
      const cache = yield* onConnection(whenClosed, ...(how === "hangs" ? [] : [withCircuitBreaker({ window: 1 })]))
      const [first, second] = [yield* startAs("first", cache.get("a")), yield* startAs("second", cache.get("a"))]
      yield* Fiber.interrupt(first)
      for (const step of [100, 900, 100]) yield* after(step)
      expect(yield* Fiber.join(second)).toEqual(some("second"))
    },
  )
}

scenario("a failure under the services of a caller who stayed goes to all who wait", function* () {
  const cache = yield* onConnection(Effect.fail("closed"))
  const ask = Effect.flip(cache.get("a"))
  const callers = [yield* startAs("first", ask, { open: false }), yield* startAs("second", ask)]
  yield* after(100)
  expect(yield* Fiber.joinAll(callers)).toEqual(["closed", "closed"])
})

scenario(
  "a refresh that joins a background reload does not fail with the services of a request that has ended",
  function* () {
    const cache = yield* onConnection(Effect.fail("closed"), withLogicalExpiry({ staleFor: "1 hour" }))
    yield* cache.set("a", some("old"))
    yield* cache.expire("a")
    expect(yield* as("reader", cache.get("a"))).toEqual(some("old"))
    const refresher = yield* startAs("refresher", cache.refresh("a"))
    yield* Effect.andThen(after(100), after(100))
    expect(yield* Fiber.join(refresher)).toEqual(some("refresher"))
  },
)

scenario("with services at lookup, those of the request that built the cache are out of reach", function* () {
  const pipeline = makeTable().pipeline({
    requireServicesAt: "lookup",
    lookup: () =>
      Effect.map(
        Effect.serviceOption(Connection),
        Option.map(({ name }) => name),
      ),
  })
  const cache = yield* as("builder", Pipeline.build(pipeline))
  expect(yield* cache.get("a")).toEqual(Option.none())
})

scenario(
  "with services at lookup, a strategy cannot reload a key in the context of someone who did not ask for it",
  function* () {
    let reloads
    const hooks = (cache) =>
      Effect.map(FiberSet.makeRuntime(), (fork) => ({
        get: (next) => (key) =>
          Effect.tap(next(key), () =>
            Effect.gen(function* () {
              const elsewhere = Fiber.join(fork(cache.reload(key)))
              reloads = [yield* cache.reload(key), yield* defectOf(cache.reload("other")), yield* defectOf(elsewhere)]
            }),
          ),
      }))
    const table = makeTable()
    const cache = yield* Pipeline.build(
      table.pipeline({ requireServicesAt: "lookup" }).pipe(Strategy.make({ name: "eager", hooks })),
    )
    yield* cache.get("a")
    const refusal = expect.stringMatching(/a reload must be run or forked by a caller of that key/)
    expect([reloads, table.loads]).toEqual([[undefined, refusal, refusal], 2])
  },
)

/** Stands for an ORM's transaction: `callback` is an async function, and its update is seen only after it has returned. */
const ormTransaction = (table, callback) =>
  Effect.promise(async () => {
    await Promise.resolve()
    await callback()
    table.rows.set("a", "v2")
  })

for (const [outside, enclose] of Object.entries({
  "CacheWriter.transaction": (_, effect) => CacheWriter.transaction(effect),
  "another key's write": (cache, effect) => cache.write("b", effect),
  "a transaction in which another write has ended": (cache, effect) =>
    CacheWriter.transaction(Effect.andThen(cache.write("b", Effect.void), effect)),
})) {
  for (const [member, change] of Object.entries({
    write: (cache) => cache.write("a", Effect.void),
    invalidate: (cache) => cache.invalidate("a"),
    invalidateAll: (cache) => cache.invalidateAll,
  })) {
    scenario(`${member} in an async callback inside ${outside} is part of it`, function* () {
      const table = makeTable()
      const [writer, reader] = [yield* node(table.pipeline()), yield* node(table.pipeline())]
      const callback = async () => {
        await Effect.runPromise(change(writer))
        expect(await Effect.runPromise(reader.get("a"))).toEqual(some("v1"))
      }
      yield* enclose(writer, ormTransaction(table, callback))
      expect([yield* reader.get("a"), yield* reader.get("a")]).toEqual([some("v2"), some("v2")])
      expect(table.loads, "caching has resumed").toBe(2)
    })
  }
}

scenario("a write beside an open transaction, or after it, is no part of it", function* () {
  const table = makeTable()
  const cache = yield* node(table.pipeline())
  let later
  const open = Effect.promise(
    async () => void (later = AsyncLocalStorage.bind(() => Effect.runPromise(cache.set("a", some("later"))))),
  )
  yield* start(CacheWriter.transaction(Effect.never))
  yield* CacheWriter.transaction(open)
  // Inside a transaction, `set` would only invalidate.
  yield* Effect.promise(() => Effect.runPromise(cache.set("a", some("beside"))))
  expect(yield* cache.get("a")).toEqual(some("beside"))
  yield* Effect.promise(later)
  expect(yield* cache.get("a")).toEqual(some("later"))
})
