import { CacheStore, MemoryStore, Protocol, RecordStore } from "@seawall/core"
import { StoreContract, TestStore } from "@seawall/testkit"
import { Effect, Layer } from "effect"
import { KeyValueStore } from "effect/persistence"
import { describe, expect, test } from "vitest"

const overRecords = (shared, wrap = (records) => records) =>
  Layer.effect(
    CacheStore,
    Effect.flatMap(MemoryStore.makeRecords(), (records) => RecordStore.make(wrap(records), { shared })),
  )

const outage = {
  begin: TestStore.TestStore.use((store) => store.down),
  end: TestStore.TestStore.use((store) => store.up),
}

describe.each([
  ["the memory store", MemoryStore.layer(), { time: "virtual" }],
  ["the test store", TestStore.layer(), { time: "virtual", outage }],
  ["the test store with latency, on the real clock", TestStore.layer({ latency: 2 }), { outage }],
  [
    "the store over a KeyValueStore",
    MemoryStore.layerKeyValueStore.pipe(Layer.provide(KeyValueStore.layerMemory)),
    { time: "virtual" },
  ],
  ["shared records", overRecords(true), { time: "virtual", feed: false }],
])("%s", (_, layer, options) => {
  for (const { name, run } of StoreContract.cases(layer, options)) test.concurrent(name, () => Effect.runPromise(run))
})

describe("the contract fails a store that", () => {
  const tampered = (tamper) =>
    overRecords(false, (records) => ({
      ...records,
      modify: (cache, key, f) =>
        records.modify(cache, key, (state) => {
          const result = f(state)
          return { ...result, state: tamper(result.state) }
        }),
    }))

  test.each([
    ["forgets that a lease was voided", (s) => ({ ...s, lease: s.lease && { ...s.lease, voided: false } }), /voids/],
    ["drops a voided lease", (s) => (s.lease?.voided ? { ...s, lease: undefined } : s), /leaves it held/],
    ["keeps no intents", (s) => ({ ...s, intents: undefined }), /intent/],
    ["keeps no hand-off", (s) => ({ ...s, handoff: undefined }), /handed/],
    ["never expires an entry", (s) => ({ ...s, entry: s.entry && { ...s.entry, expiresAt: Infinity } }), /expires/],
    ["voids every lease", Protocol.voidLease, /versions live side by side/],
  ])("%s", async (_, tamper, promise) => {
    const cases = StoreContract.cases(tampered(tamper), { time: "virtual", feed: false })
    const broken = await Effect.runPromise(Effect.filter(cases, ({ run }) => Effect.isFailure(run)))
    expect(broken.map(({ name }) => name).join("\n")).toMatch(promise)
  })
})
