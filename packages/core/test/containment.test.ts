import { CacheStore, Pipeline, withDistributedMutex, Tags } from "@seawall/core"
import { Effect, Exit, Fiber, Schema, Scope } from "effect"
import { expect } from "vitest"
import { after, defectOf, Logs, makeTable, reasonOf, scenario, settle, some, start } from "./support.ts"

/** Builds the cache on a store whose namespace has some calls replaced. */
const buildOn = Effect.fnUntraced(function* (pipeline, replace) {
  const store = yield* CacheStore
  const open = (name, onEvent) => Effect.map(store.open(name, onEvent), (inner) => ({ ...inner, ...replace(inner) }))
  return yield* Effect.provideService(Pipeline.build(pipeline), CacheStore, { open })
})

const onExit = () => {
  throw new Error("a bug in the handler")
}

for (const [path, warm] of [
  ["a load", false],
  ["a read", true],
]) {
  scenario(`a caller whose handler throws does not keep ${path} from the others`, function* () {
    const scope = yield* Scope.make()
    const table = makeTable({ a: "v1", b: "v1" })
    const cache = yield* Scope.provide(
      buildOn(table.pipeline(), () => ({ immediate: false })),
      scope,
    )
    if (warm) yield* cache.getMany(["a", "b"])
    Effect.runCallback(cache.get("a"), { onExit })
    Effect.runCallback(cache.getMany(["a"]), { onExit })
    expect(yield* cache.getMany(["a", "b"])).toEqual([some("v1"), some("v1")])
    yield* cache.invalidate("a")
    expect(yield* cache.get("a")).toEqual(some("v1"))
    yield* Scope.close(scope, Exit.void)
    expect(yield* Logs).toContain("A callback threw while a cache was answering its callers.")
  })
}

scenario("a writer whose handler throws does not hold up the others in its batch", function* () {
  const cache = yield* buildOn(makeTable().pipeline(), () => ({ immediate: false }))
  yield* cache.get("a")
  Effect.runCallback(cache.invalidate("b"), { onExit })
  yield* cache.invalidate("a")
  yield* cache.get("a")
  expect(yield* cache.stats).toMatchObject({ loads: 2 })
})

for (const garbled of ["Claim", "Commit"]) {
  scenario(`a ${garbled} that is answered with nonsense ends its own callers alone, and frees the key`, function* () {
    const table = makeTable({ a: "v1", b: "v1" })
    let broken = true
    const garble = (operations) => (replies) =>
      replies.map((reply, index) =>
        broken && operations[index].key === "a" && operations[index]._tag === garbled ? undefined : reply,
      )
    const scope = yield* Scope.make()
    const cache = yield* Scope.provide(
      buildOn(table.pipeline(), ({ apply }) => ({ apply: (ops) => Effect.map(apply(ops), garble(ops)) })),
      scope,
    )
    const [a, b] = yield* Effect.all([defectOf(cache.get("a")), cache.get("b")], { concurrency: 2 })
    expect(a).toMatch(/"row": its store gave an answer that the protocol does not have/)
    expect(b).toEqual(some("v1"))
    broken = false
    expect(yield* cache.get("a")).toEqual(some("v1"))
    yield* Scope.close(scope, Exit.void)
  })
}

scenario("nonsense in the middle of a wait for a lease ends the wait", function* () {
  const pipeline = makeTable({ a: "v1" }, 1_000).pipeline().pipe(withDistributedMutex())
  const holder = yield* Pipeline.build(pipeline)
  let claims = 0
  const waiter = yield* buildOn(pipeline, ({ apply }) => ({
    apply: (operations) => (++claims === 2 ? Effect.succeed([undefined]) : apply(operations)),
  }))
  yield* start(holder.get("a"))
  const caller = yield* start(defectOf(waiter.get("a")))
  yield* after(100)
  expect(yield* Fiber.join(caller)).toMatch(/an answer that the protocol does not have/)
})

scenario("3,000 nested gets need no more stack than one", function* () {
  // Each value lists all that it rests on, so an unbroken chain would cost the square of its length.
  const get = (n) => (n % 300 === 0 ? Tags.untracked(cache.get(n)) : cache.get(n))
  const lookup = (n) => (n === 0 ? Effect.succeed(0) : Effect.map(get(n - 1), (below) => below + 1))
  const cache = yield* Pipeline.build(Pipeline.make({ name: "n", key: Schema.Int, value: Schema.Int, ttl: 9, lookup }))
  expect(yield* cache.get(3_000)).toBe(3_000)
  yield* settle
  expect(yield* Logs).toEqual([])
})

scenario("an invalidation that is answered with nonsense fails, and is made again", function* () {
  const table = makeTable()
  let broken = false
  const cache = yield* buildOn(table.pipeline(), ({ apply }) => ({
    apply: (operations) => (broken ? Effect.succeed([undefined]) : apply(operations)),
  }))
  yield* cache.get("a")
  broken = true
  expect(yield* reasonOf(Effect.andThen(table.update("a", "v2"), cache.invalidate("a")))).toBe("StoreUnavailable")
  broken = false
  expect(yield* cache.get("a")).toEqual(some("v2"))
})
