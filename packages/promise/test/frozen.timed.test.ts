import { startRedis } from "@seawall/servers"
import { Effect } from "effect"
import { expect, it } from "vitest"
import { errorOf, open, range, shared } from "./support.ts"

const redis = shared(startRedis())

it("a frozen Redis delays a get by one timeout, and later gets not at all", async () => {
  const items = open({ store: redis.url, timeout: "500ms" }).cache({ load: (id) => id })
  const millisOf = async (id) => {
    const began = performance.now()
    expect(await items.get(id)).toBe(id)
    return performance.now() - began
  }
  await items.get(0)
  await Effect.runPromise(redis.freeze)
  try {
    expect(Math.max(...(await Promise.all(range(5).map(millisOf))))).toSatisfy(
      (millis) => millis > 400 && millis < 1_000,
    )
    expect(await millisOf(6)).toBeLessThan(250)
    expect(await errorOf(items.write(1, () => expect.unreachable()))).toMatchObject({
      code: "STORE_UNAVAILABLE",
      mutationRan: false,
    })
    expect(await errorOf(items.write(1, () => {}, { onStoreDown: "proceed" }))).toMatchObject({ mutationRan: true })
    const told = []
    const onUnconfirmed = async ({ code }) => told.push(code)
    expect([await items.write(1, () => "saved", { onStoreDown: "proceed", onUnconfirmed }), told]).toEqual([
      "saved",
      ["STORE_UNAVAILABLE"],
    ])
  } finally {
    await Effect.runPromise(redis.thaw)
  }
})
