import { startPostgres, startRedis } from "@seawall/servers"
import { Effect } from "effect"
import { expect, test } from "vitest"
import { run, start } from "./command.ts"

const expectShop = async (env) => {
  const command = start("fastify", ["--port", "0"], env)
  const [, origin] = await command.printed(/Listening on (http:\S+)\/products\/1/)
  const call = async (path, change) => {
    const request = change && {
      method: "PUT",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(change),
    }
    const response = await fetch(origin + path, request)
    return response.ok ? response.json() : response.status
  }
  const reads = await Promise.all([1, 1, 3, 9, "x"].map((id) => call(`/products/${id}`)))
  expect(reads).toMatchObject([{ name: "Lamp" }, { name: "Lamp" }, { brand: { name: "Elm" } }, 404, 400])
  // Enough of them that some meet Seawall's own polls.
  for (let priceCents = 0; priceCents < 15; priceCents++) {
    const [name, own] = [`Ash ${priceCents}`, { priceCents }]
    const changes = [call("/products/1", own), call("/brands/1", { name }), call("/products/2")]
    expect(await Promise.all(changes)).toMatchObject([own, { name }, { name: "Desk" }])
    expect(await call("/products/1")).toMatchObject({ priceCents, brand: { name } })
  }
  await expect
    .poll(() => call("/products/3").then(() => call("/stats")), { timeout: 30_000 })
    .not.toMatchObject({ localHits: 0 })
  command.ctrlC()
  expect(await command.ended).toMatchObject({ code: 0, stderr: "" })
}

test("with no URL it serves from an embedded database, shows each write at once, and ends on Ctrl-C", () =>
  expectShop({}))

test("it does the same on Redis and Postgres", () =>
  Effect.all([startRedis(), startPostgres], { concurrency: 2 }).pipe(
    Effect.flatMap(([redis, postgres]) =>
      Effect.promise(() => expectShop({ REDIS_URL: redis.url, DATABASE_URL: postgres.url })),
    ),
    Effect.scoped,
    Effect.runPromise,
  ))

test("a bad port is refused in one line", async () => {
  expect(await run("fastify", ["--port", "x"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^fastify: --port .*\n$/),
  })
})
