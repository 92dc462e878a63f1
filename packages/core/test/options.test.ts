import * as Seawall from "@seawall/core"
import { Stream } from "effect"
import { expect, it } from "vitest"
import { makeTable } from "./support.ts"

const make = { ...Seawall, Cache: makeTable().pipeline, MemoryStore: Seawall.MemoryStore.layer }
const keys = Stream.empty

it.each([
  ["Cache", "ttl", { ttl: -1 }],
  ["Cache", "ttl", { ttl: NaN }],
  ["Cache", "ttl", { ttl: "30M" }],
  ["Cache", "ttl", { ttl: "1 month" }],
  ["Cache", "ttl", { ttl: "1,5h" }],
  ["Cache", "ttl", { ttl: "1h30" }],
  ["Cache", "ttl", { ttl: "in 5m" }],
  ["Cache", "ttl", { ttl: "1.2.3s" }],
  ["Cache", "ttl", { ttl: "" }],
  ["Cache", "ttl", { ttl: "30" }],
  ["Cache", "ttl", { ttl: undefined }],
  ["Cache", "ttl", { ttl: null }],
  ["Cache", "ttl", { ttl: { minuts: 5 } }],
  ["Cache", "ttl", { ttl: { minutes: NaN } }],
  ["Cache", "ttl", { ttl: {} }],
  ["Cache", "ttl", { ttl: { minutes: undefined } }],
  ["Cache", "ttl", { ttl: { minutes: null } }],
  ["Cache", "ttl", { ttl: { hours: 1, minutes: "" } }],
  ["Cache", "ttl", { ttl: [NaN, 0] }],
  ["withLogicalExpiry", "staleFor", { staleFor: { hours: undefined } }],
  ["Cache", "loadTimeout", { loadTimeout: 0 }],
  ["Cache", "value", { value: "string" }],
  ["Cache", "lookup", { lookup: undefined }],
  ["Cache", "version", { version: "" }],
  ["MemoryStore", "capacity", { capacity: 0 }],
  ["withNullSentinel", "ttl", { ttl: "-1 minutes" }],
  ["withJitter", "by.ratio", { by: { ratio: 2 } }],
  ["withJitter", "by", { by: -1 }],
  ["withJitter", "by", { by: 0.1 }],
  ["withBloom", "capacity", { keys, capacity: 1.5 }],
  ["withBloom", "capacity", { keys, capacity: 1e9 }],
  ["withBloom", "falsePositiveRate", { keys, capacity: 1, falsePositiveRate: 2 }],
  ["withBloom", "keys", { keys: ["a"], capacity: 1 }],
  ["withDistributedMutex", "lease", { lease: 0 }],
  ["withDistributedMutex", "onStoreDown", { onStoreDown: "proceed" }],
  ["withLogicalExpiry", "staleFor", {}],
  ["withLocalTier", "capacity", { capacity: Infinity }],
  ["withCircuitBreaker", "failureRate", { failureRate: 50 }],
  ["withCircuitBreaker", "window", { window: "10 seconds" }],
  ["withCircuitBreaker", "minimumCalls", { minimumCalls: 5, window: 4 }],
  ["withBulkhead", "queue", { concurrency: 1, queue: -1 }],
])("%s refuses a bad %s by name: %j", (owner, option, options) => {
  expect(() => make[owner](options)).toThrow(new RegExp(`^${owner}.*: ${option}\\b.* must be `))
})

it.each([
  [" 5 Minutes\n", 300_000],
  ["1.5  seconds", 1_500],
  ["infinity", Infinity],
  ["30m", 1_800_000],
  ["1.5h", 5_400_000],
  [".5 S", 500],
  ["250ms", 250],
  ["250 milliseconds", 250],
  ["1h30m", 5_400_000],
  ["1 day 2 hrs", 93_600_000],
  ["500 micros", 0.5],
  [1_500, 1_500],
  [{ minutes: 1, seconds: 1 }, 61_000],
  [{ minutes: 0 }, 0],
  [{ hours: undefined, minutes: 1 }, 60_000],
  [[1, 5e8], 1_500],
])("the duration %j is %d ms", (input, millis) => {
  expect(Seawall.Options.duration("ttl", input)).toBe(millis)
})

it.each([
  ["30000", "with its unit"],
  ["6M", "with a small m for minutes"],
])("the duration %j could mean two things, and its refusal says so", (input, hint) => {
  expect(() => Seawall.Options.duration("ttl", input)).toThrow(hint)
})
