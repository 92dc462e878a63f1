import * as Seawall from "@seawall/core"
import { CacheStore, MemoryStore, Pipeline, Slot, SqlTags, StoreError, Strategy, Tags } from "@seawall/core"
import { Context, Effect, Fiber, Layer, Metric, Random, Schema, Tracer } from "effect"
import { describe, expect, it } from "vitest"
import { after, makePool, makeTable, node, otherProcess, scenario, settle, start } from "./support.ts"

const ROW = "sql:shop_0123abcd:89abcdef:public.products(id)=AAAAAAAAAAAA"

const counted = (counts) => Object.fromEntries(Object.entries(counts).filter(([, count]) => count !== 0))
const sum = (counts) => Object.values(counts).reduce((total, count) => total + count, 0)

/** The causes that a cache counts while an effect runs. */
const during = (field) =>
  Effect.fnUntraced(function* (cache, effect) {
    const before = (yield* cache.stats)[field]
    yield* effect
    const now = (yield* cache.stats)[field]
    return counted(Object.fromEntries(Object.keys(now).map((cause) => [cause, now[cause] - before[cause]])))
  })
const missOf = (cache, key = "a") => during("missesByCause")(cache, cache.get(key))
const unstoredIn = during("unstoredByCause")

const build = (options = {}, ...strategies) =>
  Pipeline.build(
    makeTable()
      .pipeline(options)
      .pipe(...strategies),
  )

/** The same store, with some of each namespace's members replaced. */
const through = Effect.fnUntraced(function* (replace) {
  const store = yield* CacheStore
  const open = (name, onEvent) =>
    Effect.map(store.open(name, onEvent), (inner) => ({ ...inner, ...replace(inner, name) }))
  return Effect.provideService(CacheStore, { open })
})

const tracing = () => {
  const ended = []
  let open = 0
  // An exporter reads a span as it ends.
  class Span extends Tracer.NativeSpan {
    end(at, exit) {
      super.end(at, exit)
      if (this.name !== "seawall.load") return
      open--
      if (this.attributes.get("seawall.cache") !== "row") return
      const [miss, unstored] = ["seawall.miss", "seawall.unstored"].map((name) => this.attributes.get(name))
      ended.push({ miss, unstored, ms: Number(at - this.startTime) / 1e6 })
    }
  }
  const span = (options) => {
    if (options.name === "seawall.load") open++
    return new Span(options)
  }
  return { ended, open: () => open, traced: Effect.withTracer(Tracer.make({ span })) }
}

const passOn = Strategy.make({ name: "passOn", hooks: Effect.succeed({ miss: (next) => next }) })

describe.each([
  ["with no strategy", []],
  ["past a miss hook", [passOn]],
  ["behind a local tier", [Seawall.withLocalTier()]],
  ["behind verified copies", [Seawall.withLocalTier({ verify: true })]],
])("a miss %s", (_, strategies) => {
  const warm = Effect.fnUntraced(function* (options = {}) {
    const cache = yield* build(options, ...strategies)
    expect([yield* missOf(cache), yield* missOf(cache)]).toEqual([{ absent: 1 }, {}])
    return cache
  })

  scenario("is absent where the store has dropped the entry, for whatever reason", function* () {
    const cache = yield* warm()
    for (const drop of [cache.invalidate("a"), cache.invalidateAll, after("1 minute")]) {
      yield* drop
      expect(yield* missOf(cache)).toEqual({ absent: 1 })
    }
    expect(yield* cache.write("a", missOf(cache))).toEqual({ absent: 1 })
  })

  scenario("is expired where the store still has it", function* () {
    const cache = yield* warm()
    yield* cache.expire("a")
    expect(yield* missOf(cache)).toEqual({ expired: 1 })
    // A value that is made from the key keeps its entry in the store.
    yield* after("30 seconds")
    yield* (yield* build({ name: "page", lookup: cache.get })).get("a")
    yield* after("30 seconds")
    expect(yield* missOf(cache)).toEqual({ expired: 1 })
  })

  scenario("names a tag, a row or a dependency, through any depth", function* () {
    const tags = yield* Tags.make()
    const inner = yield* build({ name: "inner", tags: () => ["inner tag"] })
    const cache = yield* warm({ lookup: (key) => Effect.tap(inner.get(key), Tags.add("sql:mine", ROW)) })
    for (const [change, cause] of [
      [tags.invalidate("sql:mine"), "tagChanged"],
      [tags.invalidate(ROW), "rowChanged"],
      [inner.invalidate("a"), "dependencyChanged"],
      [tags.invalidate("inner tag"), "tagChanged"],
    ]) {
      yield* change
      expect([yield* missOf(cache), yield* missOf(cache)]).toEqual([{ [cause]: 1 }, {}])
    }
  })

  scenario("is of another version after a deploy that changes the version, the tags or an inner cache", function* () {
    yield* warm()
    expect(yield* missOf(yield* build({ version: "2" }, ...strategies))).toEqual({ otherVersion: 1 })
    expect(yield* missOf(yield* build({ tags: () => ["new"] }, ...strategies))).toEqual({ otherVersion: 1 })

    const deploy = Effect.fnUntraced(function* (version) {
      const inner = yield* build({ name: "inner", version })
      return yield* missOf(yield* build({ name: "page", lookup: inner.get }, ...strategies))
    }, Effect.scoped)
    expect([yield* deploy("1"), yield* deploy("2")]).toEqual([{ absent: 1 }, { otherVersion: 1 }])
  })

  scenario("is unreadable where the value no longer decodes, or the text is no entry", function* () {
    yield* warm({ version: "1" })
    const numbers = { version: "1", value: Schema.Int, lookup: () => Effect.succeed(1) }
    expect(yield* missOf(yield* build(numbers, ...strategies))).toEqual({ unreadable: 1 })
    for (const [text, cause] of [
      ["junk", "unreadable"],
      [Slot.join([], "token"), "absent"],
    ]) {
      const reading = yield* through(() => ({ read: () => Effect.succeed([text]) }))
      expect(yield* missOf(yield* reading(build({}, ...strategies)))).toEqual({ [cause]: 1 })
    }
  })

  scenario("is the store's where that does not answer, or is owed the key's invalidation", function* () {
    const cache = yield* node(
      makeTable()
        .pipeline()
        .pipe(...strategies),
    )
    yield* Effect.all([cache.get("a"), cache.get("a")])
    cache.link.refuse = ({ _tag }) => _tag === "Invalidate"
    yield* Effect.flip(cache.invalidate("a"))
    expect(yield* missOf(cache)).toEqual({ storeDown: 1 })
    cache.cutOff()
    expect(yield* missOf(cache, "b")).toEqual({ storeDown: 1 })
  })
})

scenario("a stamp that the store did not give is no change of its tag", function* () {
  yield* (yield* build({ tags: () => ["t"] })).get("a")
  const error = new StoreError({ message: "a shard is down" })
  for (const readStamps of [() => Effect.fail(error), () => Effect.succeed([error])]) {
    const cache = yield* (yield* through(() => ({ readStamps })))(build({ tags: () => ["t"] }))
    expect(yield* missOf(cache)).toEqual({ storeDown: 1 })
  }
})

scenario("getMany counts each key's own cause, and getSuccess counts none", function* () {
  const cache = yield* build({ tags: (_, key) => [key], lookup: Effect.succeedSome })
  yield* cache.getMany(["kept", "tagged", "marked"])
  yield* Effect.all([(yield* Tags.make()).invalidate("tagged"), cache.expire("marked")])
  expect(yield* during("missesByCause")(cache, cache.getSuccess("tagged"))).toEqual({})
  const many = cache.getMany(["kept", "tagged", "marked", "new", "tagged"])
  expect(yield* during("missesByCause")(cache, many)).toEqual({ tagChanged: 2, expired: 1, absent: 1 })
})

scenario("a get that waits for a stale entry's reload has missed, and one that is served it has not", function* () {
  for (const [waitFor, causes] of [
    [0, {}],
    [Infinity, { expired: 1 }],
  ]) {
    const cache = yield* build({ name: `waits ${waitFor}` }, Seawall.withLogicalExpiry({ staleFor: "1 hour", waitFor }))
    yield* Effect.andThen(cache.get("a"), after("1 minute"))
    expect(yield* missOf(cache)).toEqual(causes)
  }
})

scenario("a miss that a strategy counts with no cause is absent", function* () {
  const hooks = ({ counters, absent }) =>
    Effect.succeed({ miss: () => () => Effect.sync(() => (counters.misses++, absent)) })
  expect(yield* missOf(yield* build({}, Strategy.make({ name: "own", hooks })))).toEqual({ absent: 1 })
})

scenario("a reload after a tag's change asks for the entry and its stamps only once", function* () {
  const calls = []
  const noting = (name, call) => (given) =>
    Effect.tap(call(given), (answers) => Effect.sync(() => calls.push(name(answers))))
  const counting = yield* through((inner) => ({
    immediate: false,
    readStamps: noting(() => "stamps", inner.readStamps),
    apply: noting(([{ _tag }]) => _tag, inner.apply),
  }))
  const cache = yield* counting(build({ tags: () => ["t"] }))
  yield* Effect.andThen(cache.get("a"), (yield* Tags.make()).invalidate("t"))
  calls.length = 0
  yield* cache.get("a")
  expect(calls.filter((call) => call !== "Surveyed")).toEqual(["stamps", "Granted", "Stamped", "Accepted"])
})

describe("a value is not stored", () => {
  scenario("for what changes, or is being written, during its load", function* () {
    const tags = yield* Tags.make()
    const inner = yield* build({ name: "inner" })
    const lookup = () => Effect.tap(inner.get("a"), Effect.andThen(Tags.add("t", ROW), Effect.sleep(100)))
    const cache = yield* build({ lookup })
    const load = (key, meanwhile) => Effect.all([start(cache.get(key)), meanwhile, after(100)])
    for (const [cause, writer, changed] of [
      ["invalidated", cache, "invalidated"],
      ["tagChanged", tags, "t"],
      ["rowChanged", tags, ROW],
      ["dependencyChanged", inner, "a"],
    ]) {
      expect(yield* unstoredIn(cache, load(cause, writer.invalidate(changed)))).toEqual({ [cause]: 1 })
      expect(yield* unstoredIn(cache, writer.write(changed, load(cause, Effect.void)))).toEqual({ [cause]: 1 })
      expect(yield* unstoredIn(cache, load(cause, Effect.void))).toEqual({})
    }
  })

  const then = (effect) => ({ lookup: (key) => Effect.as(effect, key), value: Schema.String })
  for (const [what, cause, options] of [
    ["with a ttl of zero", "zeroTtl", { ttl: () => 0 }],
    ["for a missing row", "notFound", { lookup: () => Effect.succeedNone }],
    ["over 16 MiB", "tooLarge", { lookup: () => Effect.succeedSome("x".repeat(2 ** 24)) }],
    ["with too many tags", "tooLarge", { tags: () => Array.from({ length: 1_001 }, (_, tag) => `${tag}`) }],
    ["after keepOutOfStore", "keptOut", then(Strategy.keepOutOfStore)],
    ["with SQL that cannot be tracked", "untrackableSql", then(SqlTags.untrackable)],
  ]) {
    scenario(what, function* () {
      const cache = yield* build(options)
      expect(yield* unstoredIn(cache, cache.get("a"))).toEqual({ [cause]: 1 })
    })
  }

  scenario("where it is made from one that was kept out, or from another store", function* () {
    const keptOut = yield* build({ name: "inner", ...then(Strategy.keepOutOfStore) })
    const store = Context.get(yield* Layer.build(MemoryStore.layer()), CacheStore)
    const apart = yield* Effect.provideService(build({ name: "apart" }), CacheStore, store)
    for (const inner of [keptOut, apart]) {
      const cache = yield* build(then(inner.get("a")))
      expect(yield* unstoredIn(cache, cache.get("a"))).toEqual({ untrackableDependency: 1 })
    }
  })

  scenario("while another process loads its key", function* () {
    const pipeline = makeTable(undefined, 100).pipeline()
    const [first, second] = [yield* node(pipeline), yield* node(pipeline)]
    const both = Effect.all([start(first.get("a")), start(second.get("a")), after(100)])
    expect([yield* unstoredIn(second, both), (yield* first.stats).unstored]).toEqual([{ loadedElsewhere: 1 }, 0])
  })

  for (const step of ["Claim", "Stamp", "Survey", "Commit"]) {
    scenario(`if the store does not answer its ${step}`, function* () {
      const cache = yield* node(makeTable().pipeline({ tags: () => ["t"] }))
      cache.link.refuse = ({ _tag }) => _tag === step
      expect(yield* unstoredIn(cache, cache.get("a"))).toEqual({ storeDown: 1 })
    })
  }

  scenario("if it was loaded in its caller's transaction", function* () {
    const { withTransaction, query } = makePool(1)
    const { ended, traced } = tracing()
    const cache = yield* traced(build(then(query(2))))
    const request = Effect.andThen(start(withTransaction(cache.get("a"))), after("5 seconds"))
    expect(yield* unstoredIn(cache, request)).toEqual({ inTransaction: 1 })
    expect(ended).toContainEqual({ miss: "absent", unstored: "inTransaction", ms: 2 })
  })

  scenario("by an audit, which is not counted", function* () {
    const cache = yield* build({}, Seawall.withAudit({ rate: 1 }))
    yield* Effect.all([cache.get("a"), cache.get("a"), after("5 seconds")])
    expect(yield* cache.stats).toMatchObject({ audits: 1, unstored: 0 })
  })
})

scenario("a load's span has both causes as it ends, and lasts as long as the lookup", function* () {
  const { ended, traced } = tracing()
  const tags = yield* Tags.make()
  const slowStore = yield* through((inner) => ({
    apply: (operations) => Effect.delay(inner.apply(operations), operations[0]._tag === "Commit" ? 50 : 0),
  }))
  const cache = yield* traced(slowStore(Pipeline.build(makeTable(undefined, 100).pipeline({ tags: () => ["t"] }))))
  yield* Effect.all([start(cache.get("a")), after(100), after(50), tags.invalidate("t")])
  yield* Effect.all([start(cache.get("a")), cache.invalidate("a"), after(100), after(50)])
  yield* Effect.all([start(cache.refresh("a")), after(100), after(50)])
  expect(ended).toEqual([
    { miss: "absent", ms: 100 },
    { miss: "tagChanged", unstored: "invalidated", ms: 100 },
    { ms: 100 },
  ])
})

for (const seed of [1, 2, 3]) {
  scenario(`every get and every load is accounted for in a random run (seed ${seed})`, function* () {
    const draw = yield* Random.withSeed(Effect.replicateEffect(Random.next, 4_000), seed)
    const pick = (...choices) => choices[Math.floor(draw.pop() * choices.length)]
    const { ended, open, traced } = tracing()
    const made = { gets: 0, values: 0, stored: 0 }
    const watching = yield* through((inner, name) => ({
      apply: (operations) =>
        Effect.tap(inner.apply(operations), (replies) =>
          Effect.sync(() => {
            const isStored = ({ _tag, ttlMs }, at) => _tag === "Commit" && ttlMs > 0 && replies[at]._tag === "Accepted"
            if (name === "row") made.stored += operations.filter(isStored).length
          }),
        ),
    }))
    const startNode = Effect.gen(function* () {
      const { run, link } = yield* watching(otherProcess)
      const inner = yield* run(build({ name: "inner" }))
      const lookup = Effect.fnUntraced(function* (key) {
        yield* Effect.all([inner.get("a"), Tags.add(pick("t", ROW)), Effect.sleep(pick(0, 10, 30, 30, 80))])
        yield* pick(Effect.fail("down"), Strategy.keepOutOfStore, ...Array(8).fill(Effect.void))
        made.values++
        return key
      })
      const options = { lookup, value: Schema.String, ttl: "2 seconds", loadTimeout: 70 }
      return { link, inner, tags: yield* run(Tags.make()), cache: yield* run(traced(build(options))) }
    })
    const nodes = [yield* startNode, yield* startNode]

    const calls = []
    for (let step = 0; step < 300; step++) {
      const { link, inner, tags, cache } = pick(...nodes)
      const key = pick("x", "y", "z")
      link.down = pick(true, ...Array(14).fill(false))
      const get = Effect.suspend(() => (made.gets++, cache.get(key)))
      const changes = [cache.invalidate(key), cache.expire(key), cache.refresh(key), inner.invalidate("a")]
      const change = pick(...changes, tags.invalidate("t"), tags.invalidate(ROW))
      calls.push(yield* Effect.forkScoped(Effect.exit(pick(get, get, get, change))))
      yield* after(pick(0, 10, 40))
    }
    for (const { link } of nodes) link.down = false
    yield* Effect.all([after("1 minute"), Fiber.joinAll(calls), settle])

    const stats = yield* Effect.forEach(nodes, ({ cache }) => cache.stats)
    const total = (read) => sum(stats.map(read))
    expect(total(({ storeHits, missesByCause }) => storeHits + sum(missesByCause))).toBe(made.gets)
    expect(total(({ unstoredByCause }) => sum(unstoredByCause))).toBe(made.values - made.stored)
    for (const { misses, missesByCause, unstored, unstoredByCause } of stats) {
      expect([sum(missesByCause), sum(unstoredByCause)]).toEqual([misses, unstored])
      expect(missesByCause).toMatchObject({ otherVersion: 0, unreadable: 0 })
      expect(missesByCause.absent).toBeGreaterThan(0)
    }

    const metrics = (yield* Metric.snapshot).filter(({ attributes }) => attributes.cache === "row" && attributes.cause)
    for (const { id, attributes, state } of metrics) {
      const field = id === "seawall_unstored_total" ? "unstoredByCause" : "missesByCause"
      expect(state.count).toBe(total((each) => each[field][attributes.cause]))
      if (field === "unstoredByCause")
        expect(ended.filter(({ unstored }) => unstored === attributes.cause)).toHaveLength(state.count)
    }
    expect(metrics.filter(({ state }) => state.count > 0).length).toBeGreaterThanOrEqual(10)
    expect(open()).toBe(0)
  })
}

it.each([
  ["sql:shop_0123abcd", { on: "database" }],
  ["sql:shop_0123abcd:89abcdef", { on: "schema" }],
  ["sql:shop_0123abcd:89abcdef:public.products", { on: "anyRow", table: "public.products" }],
  ['sql:__0123abcd:89abcdef:"a.b"."c(*)"', { on: "anyRow", table: '"a.b"."c(*)"' }],
  ["sql:shop_0123abcd:89abcdef:public.products(*)", { on: "table", table: "public.products" }],
  [ROW, { on: "rows", table: "public.products", columns: ["id"], hash: "AAAAAAAAAAAA" }],
  [
    'sql:shop_0123abcd:89abcdef:app."A ""b"""(tenant,size (cm))=a-b_AAAAAAAA',
    { on: "rows", table: 'app."A ""b"""', columns: ["tenant", "size (cm)"], hash: "a-b_AAAAAAAA" },
  ],
  ["sql:products", undefined],
  ["sql:shop_0123abcd:mine", undefined],
])("the tag %s is read", (tag, meaning) => expect(SqlTags.parse(tag)).toEqual(meaning))
