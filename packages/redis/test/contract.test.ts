import { RedisStore } from "@seawall/redis"
import { startProxy, startRedis } from "@seawall/servers"
import { StoreContract } from "@seawall/testkit"
import { Effect, Layer } from "effect"
import { describe, test } from "vitest"
import { PATIENT, shared, topologies } from "./support.ts"

describe.each(topologies)("the store contract on $name", ({ start, layer }) => {
  const servers = shared(start)
  const store = Layer.suspend(() => layer(servers, { timeout: PATIENT }))
  for (const { name, run } of StoreContract.cases(store)) test.concurrent(name, () => Effect.runPromise(run))
})

describe("the store contract's outages, on a link that falls silent", () => {
  const proxy = shared(Effect.flatMap(startRedis(), startProxy))
  const store = Layer.suspend(() => RedisStore.layer({ url: proxy.url }))
  const outage = { begin: Effect.suspend(() => proxy.blackHole()), end: Effect.suspend(() => proxy.heal) }
  const covered = new Set(StoreContract.cases(store).map(({ name }) => name))
  for (const { name, run } of StoreContract.cases(store, { outage })) {
    if (!covered.has(name)) test(name, () => Effect.runPromise(run))
  }
})
