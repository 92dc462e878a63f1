import { AsyncLocalStorage } from "node:async_hooks"
import { once } from "node:events"
import { createServer } from "node:http"
import { Pipeline, withDistributedMutex, withJitter, withLocalTier, withLogicalExpiry } from "@seawall/core"
import { Context, Effect, Layer, ManagedRuntime, Schema } from "effect"
import { afterAll, expect } from "vitest"
import { eventually, range } from "./support/scenario.ts"
import { onEachStore } from "./support/stores.ts"

const requests = new AsyncLocalStorage<string>()
afterAll(() => requests.disable())

const Plans = Context.Service("Plans")

/** An HTTP service whose runtime, and so its cache, is built inside the first request. A value names whom its lookup saw. */
const serve = Effect.fnUntraced(function* (store, requireServicesAt) {
  const lookups = []
  const lookup = ({ tenant }) =>
    Effect.promise(async () => {
      const before = requests.getStore()
      await new Promise((resolve) => setImmediate(resolve))
      lookups.push({ tenant, saw: [before, requests.getStore()] })
      return requests.getStore() ?? "nobody"
    })
  const key = Schema.Struct({ tenant: Schema.String, page: Schema.Int })
  const pipeline = Pipeline.make({
    name: "plan",
    key,
    value: Schema.String,
    ttl: "1 hour",
    lookup,
    requireServicesAt,
  }).pipe(
    withDistributedMutex(),
    withJitter(),
    withLogicalExpiry({ staleFor: "1 hour", concurrency: 2 }),
    withLocalTier(),
  )
  const runtime = ManagedRuntime.make(Layer.effect(Plans, store.build(pipeline)))

  const server = createServer((request, response) => {
    const [, tenant, page] = request.url.split("/")
    const key = { tenant, page: Number(page) }
    const handler = Effect.flatMap(Plans, (plans) => (request.method === "GET" ? plans.get(key) : plans.expire(key)))
    requests.run(tenant, async () => response.end(`${await runtime.runPromise(handler)} for ${requests.getStore()}`))
  })
  yield* Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening"))
  yield* Effect.addFinalizer(() =>
    Effect.promise(() => (server.close(), server.closeAllConnections(), runtime.dispose())),
  )

  /** Sends requests from 20 tenants, 20 at once, for 10 pages each. Gives those whose answer is not the expected one. */
  const send = (method, count, expected = () => /./) =>
    Effect.filter(
      range(count),
      (index) =>
        Effect.promise(async () => {
          const tenant = `tenant${index % 20}`
          const url = `http://127.0.0.1:${server.address().port}/${tenant}/${Math.floor(index / 20) % 10}`
          return !(await (await fetch(url, { method })).text()).match(expected(tenant))
        }),
      { concurrency: 20 },
    )
  return { lookups, send }
})

for (const [requireServicesAt, whom, sees] of [
  [undefined, "no request's store", () => undefined],
  ["lookup", "its own key's tenant", (tenant) => tenant],
]) {
  onEachStore(`over 800 requests of 20 tenants each lookup sees ${whom}, background reloads too`, function* (store) {
    const { lookups, send } = yield* serve(store, requireServicesAt)
    const right = (tenant) => new RegExp(`^${sees(tenant) ?? "nobody"} for ${tenant}$`)
    expect(yield* send("GET", 800, right)).toEqual([])
    expect(lookups).toHaveLength(200)

    yield* send("DELETE", 200)
    expect(yield* send("GET", 200, right)).toEqual([])
    yield* eventually(
      () => lookups.length,
      (count) => expect(count).toBe(400),
    )
    expect(yield* send("GET", 200, right)).toEqual([])
    expect(lookups.filter(({ tenant, saw }) => saw.some((store) => store !== sees(tenant)))).toEqual([])
  })
}
