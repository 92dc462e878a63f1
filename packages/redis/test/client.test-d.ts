import { RedisStore } from "@seawall/redis"
import { Cluster, Redis } from "ioredis"
import { Cluster as Cluster5, Redis as Redis5 } from "ioredis5"
import { expectTypeOf, test } from "vitest"

test("layerClient takes a client of ioredis 5 or 6, and no options in its place", () => {
  for (const client of [new Redis(), new Cluster([]), new Redis5(), new Cluster5([])]) RedisStore.layerClient(client)
  expectTypeOf({ host: "localhost" }).not.toExtend<Parameters<typeof RedisStore.layerClient>[0]>()
})
