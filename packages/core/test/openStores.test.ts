import { Effect, Layer } from "effect"
import { expect, it } from "vitest"
import { CacheStore, CacheWriter, MemoryStore, OpenStores, StoreError, Tags } from "../src/index.ts"

const test = (name, steps) => it(name, () => Effect.runPromise(Effect.scoped(Effect.gen(steps))))
const newStore = Effect.flatMap(Layer.build(Layer.fresh(MemoryStore.layer())), (services) =>
  Effect.provide(CacheStore, services),
)
const on = (store) => Effect.provideService(CacheStore, store)
const tokenOf = (store) => Effect.flatMap(on(store)(OpenStores.list), ([{ token }]) => token)

test("a store is listed with its names for as long as they are open, with no CacheStore in sight", function* () {
  const store = yield* newStore
  const ours = Effect.map(OpenStores.list, (all) =>
    all.map(({ names }) => names).filter((names) => names.includes("listed a")),
  )
  yield* Effect.scoped(
    Effect.gen(function* () {
      for (const name of ["listed b", "listed a", "listed a"]) yield* on(store)(CacheWriter.make({ name }))
      expect(yield* ours).toEqual([["listed a", "listed b"]])
    }),
  )
  expect(yield* ours).toEqual([])
})

test("those who share a store share its token, which no invalidateAll changes", function* () {
  const store = yield* newStore
  const token = yield* tokenOf(store)
  yield* Effect.flatMap(on(store)(Tags.make()), (tags) => tags.invalidateAll)
  expect(yield* tokenOf({ open: store.open })).toBe(token)
  expect(yield* tokenOf(yield* newStore)).not.toBe(token)
})

test("a store that takes no write gives the token that it has, and one that is down fails", function* () {
  const store = yield* newStore
  const refuse = () => Effect.fail(new StoreError({ message: "no" }))
  const broken = (calls) => ({
    open: (...args) => Effect.map(store.open(...args), (namespace) => ({ ...namespace, ...calls })),
  })
  expect(yield* tokenOf(broken({ apply: refuse }))).toBeUndefined()
  const token = yield* tokenOf(store)
  expect(yield* tokenOf(broken({ apply: refuse }))).toBe(token)
  expect(yield* Effect.flip(tokenOf(broken({ apply: refuse, readStamps: refuse })))).toBeInstanceOf(StoreError)
})
