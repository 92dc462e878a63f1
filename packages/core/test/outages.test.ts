import { CacheStore, Pipeline, Store, StoreError, withLocalTier } from "@seawall/core"
import { Clock, Effect, Exit, Fiber, Metric, Scope } from "effect"
import { expect } from "vitest"
import { after, Logs, makeTable, node, reasonOf, scenario, some, start } from "./support.ts"

const blip = (fields?) => new StoreError({ message: "a blip", transient: true, ...fields })

/** A cache on a store that expects to be back whenever it fails. `members` replace those of its namespace. */
const onFlakyStore = Effect.fnUntraced(function* (pipeline, members = {}) {
  const shared = yield* CacheStore
  const link = { errorFor: (_operation) => undefined, applied: [], emit: (_event) => {} }
  const open = (name, onEvent) =>
    Effect.map(shared.open(name, onEvent), (inner) => {
      if (name === Store.TAGS) return inner
      link.emit = onEvent
      const applyOne = (operation) => {
        const error = link.errorFor(operation)
        if (error !== undefined) return Effect.succeed(error)
        link.applied.push(`${operation._tag} ${operation.key}`)
        return Effect.map(inner.apply([operation]), ([reply]) => reply)
      }
      return { ...inner, apply: (operations) => Effect.forEach(operations, applyOne), ...members }
    })
  return { ...(yield* Effect.provideService(Pipeline.build(pipeline), CacheStore, { open })), link }
})

scenario("a change waits a second for a store that expects to be back, and holds up no other key", function* () {
  const cache = yield* onFlakyStore(makeTable().pipeline())
  const down = new Set(["soon", "never"])
  cache.link.errorFor = ({ key }) => (down.has(key) ? blip() : undefined)
  const [soon, never] = [yield* start(cache.invalidate("soon")), yield* start(reasonOf(cache.invalidate("never")))]
  yield* cache.invalidate("healthy")

  yield* after(999)
  expect([soon.pollUnsafe(), never.pollUnsafe()]).toEqual([undefined, undefined])
  down.delete("soon")
  yield* after(1)
  expect([soon.pollUnsafe(), never.pollUnsafe()]).toEqual([Exit.void, Exit.succeed("StoreUnavailable")])
  down.clear()
})

scenario(
  "a set is not made twice while the filter is waited for, and not again after a failure that is final",
  function* () {
    let filterDown = true
    const filter = { add: () => (filterDown ? Effect.fail(blip()) : Effect.void) }
    const cache = yield* onFlakyStore(makeTable().pipeline(), { filter })
    const set = yield* start(cache.set("a", some("x")))
    yield* after(500)
    filterDown = false
    yield* after(500)
    yield* Fiber.join(set)
    expect(cache.link.applied).toEqual(["Put a"])

    cache.link.errorFor = ({ _tag }) => (_tag === "Put" ? blip({ transient: false }) : undefined)
    expect(yield* reasonOf(cache.set("b", some("x")))).toBe("StoreUnavailable")
  },
)

scenario("closing waits a second for the store to take what is owed", function* () {
  const scope = yield* Scope.make()
  const cache = yield* Scope.provide(onFlakyStore(makeTable().pipeline()), scope)
  cache.link.errorFor = () => blip()
  yield* Effect.andThen(start(Effect.ignore(cache.invalidate("a"))), after("1 minute"))
  const closing = yield* start(Scope.close(scope, Exit.void))
  yield* after(900)
  cache.link.errorFor = () => undefined
  yield* after(100)
  yield* Fiber.join(closing)
  expect([cache.link.applied.at(-1), yield* Logs]).toEqual(["Invalidate a", []])
})

scenario(
  "a clearing waits a second for the store, is made later if it fails, and stands for no later change",
  function* () {
    const store = { down: true, cleared: 0 }
    const clear = Effect.suspend(() => (store.down ? Effect.fail(blip()) : Effect.sync(() => void store.cleared++)))
    const cache = yield* onFlakyStore(makeTable().pipeline(), { clear })
    cache.link.errorFor = () => blip({ transient: false })
    const clearing = yield* start(reasonOf(cache.invalidateAll))
    yield* Effect.andThen(Effect.ignore(cache.invalidate("a")), after(999))
    expect(clearing.pollUnsafe()).toBeUndefined()
    yield* after(1)
    expect(yield* Fiber.join(clearing)).toBe("StoreUnavailable")

    store.down = false
    cache.link.errorFor = () => undefined
    yield* after("2 seconds")
    expect([store.cleared, cache.link.applied]).toEqual([1, ["Invalidate a"]])
  },
)

scenario("a lost connection replays nothing", function* () {
  const cache = yield* onFlakyStore(makeTable().pipeline())
  yield* cache.invalidate("a")
  cache.link.emit({ _tag: "Disconnected" })
  yield* after("1 minute")
  expect(cache.link.applied).toEqual(["Invalidate a"])
})

scenario("a clearing that nobody asked for is logged once and counted", function* () {
  const cache = yield* onFlakyStore(makeTable().pipeline())
  cache.link.errorFor = () => new StoreError({ message: "down" })
  yield* Effect.flip(cache.invalidateMany(Array.from({ length: 100_002 }, (_, index) => `${index}`)))
  yield* after("1 second")
  expect(yield* Logs).toEqual([expect.stringMatching(/"row" will be cleared, because its store has missed over/)])
  expect((yield* Metric.snapshot).find(({ id }) => id === "seawall_forced_clears_total").state.count).toBe(1)
})

scenario("a local tier serves as cut off only while the store keeps saying that it is", function* () {
  const table = makeTable()
  const cache = yield* onFlakyStore(table.pipeline().pipe(withLocalTier()))
  yield* cache.get("a")
  const cutOffUntil = (yield* Clock.currentTimeMillis) + 1_000
  cache.link.emit({ _tag: "Link", reachable: false, trustedUntil: 0, cutOffUntil })
  yield* Effect.all([after(999), cache.get("a"), after(1), cache.get("a")])
  expect(yield* cache.stats).toMatchObject({ localHits: 1, storeHits: 1 })
})

scenario("a replay's late reply does not pay for an invalidation that failed since", function* () {
  const table = makeTable()
  const [a, b] = [yield* node(table.pipeline()), yield* node(table.pipeline())]
  const changeUnheard = function* (value) {
    a.link.refuse = ({ _tag }) => _tag === "Invalidate"
    yield* table.update("a", value)
    yield* Effect.flip(a.invalidate("a"))
  }
  yield* changeUnheard("v2")
  a.link.refuse = () => false
  a.link.replies.closeUnsafe()
  yield* after("50 millis")
  expect(a.link.operations).toEqual(["Invalidate", "Invalidate"])
  expect(yield* b.get("a")).toEqual(some("v2"))

  yield* changeUnheard("v3")
  a.link.replies.openUnsafe()
  yield* after("1 milli")
  expect(yield* a.get("a")).toEqual(some("v3"))
})
