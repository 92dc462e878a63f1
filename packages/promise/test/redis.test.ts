import { execFile, fork } from "node:child_process"
import { once } from "node:events"
import { text } from "node:stream/consumers"
import { promisify } from "node:util"
import { CacheWriter, Pipeline } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { bundled, startCluster, startRedis, startSentinel } from "@seawall/servers"
import { Effect, Schema } from "effect"
import { Cluster, Redis } from "ioredis"
import { describe, expect, it, onTestFinished } from "vitest"
import { errorOf, eventually, held, open, range, shared } from "./support.ts"

const redis = shared(startRedis({ password: "hunter2" }))
let prefixes = 0

/** Two Seawalls with connections of their own, as two processes would have. */
const pair = () => {
  const prefix = `p${++prefixes}`
  return [open({ store: redis.url, prefix }), open({ store: redis.url, prefix })]
}

it("four processes make one query for a cold key, and each ends by itself after close", async () => {
  const program = bundled(new URL("node.ts", import.meta.url))
  const said = { ready: new Set(), query: new Set(), waiting: new Set() }
  const nodes = range(4).map(() => {
    const child = fork(program, {
      env: { REDIS_URL: redis.url },
      execArgv: [],
      stdio: ["ignore", "pipe", "inherit", "ipc"],
    })
    onTestFinished(() => void child.kill("SIGKILL"))
    return child.on("message", (word) => said[word].add(child))
  })
  const ends = nodes.map((child) => Promise.all([text(child.stdout), once(child, "exit")]))
  await eventually("all to be ready", () => said.ready.size === 4)
  for (const child of nodes) child.send("get")
  await eventually("each to load or wait", () => said.query.size + said.waiting.size >= 4)
  for (const child of said.query) child.send("answer")
  const [loader] = said.query
  expect(await Promise.all(ends)).toEqual(Array(4).fill([`${loader.pid} 0\n`, [0, null]]))
  expect(said.query.size).toBe(1)
})

it.each([false, true])(
  "a set that is not awaited keeps its key, and undoes no later change (tags: %s)",
  async (tagged) => {
    const options = { load: () => "loaded", tags: tagged ? () => ["t"] : undefined }
    const nodes = pair()
    const [items, others] = nodes.map(({ cache }) => cache(options))
    const changes = [
      [(key) => items.invalidate(key), "loaded"],
      [(key) => items.write(key, () => {}), "loaded"],
      [(key) => items.set(key, "newer"), "newer"],
      [() => items.invalidateAll(), "loaded"],
      [() => nodes[0].seawall.tags.invalidate("t"), tagged ? "loaded" : "older"],
      [(key) => key.id++, "older"],
    ]
    for (const [id, [change, expected]] of changes.entries()) {
      const key = { id }
      await Promise.all([items.set(key, "older"), change(key)])
      expect(await others.getMany([{ id }, { id: id + 1 }]), `${change}`).toEqual([expected, "loaded"])
    }
  },
)

describe.each([false, true])("with localTier: %s, a load that races", (localTier) => {
  it.each([
    ["a write", ({ items }, mutation) => items.write(1, mutation)],
    ["a tag", ({ seawall }, mutation) => seawall.tags.write("listed", mutation)],
    ["a tag that the load adds", ({ seawall }, mutation) => seawall.tags.write("added", mutation)],
    ["an inner key", ({ inner }, mutation) => inner.write("row", mutation)],
  ])("%s is never served afterwards", async (what, change) => {
    let row = "old"
    const [reader, writer] = pair().map(({ seawall, cache }) => {
      const inner = cache({ name: "inner", load: () => row })
      const slow = held(async (_, { tag }) => (tag("added"), what === "an inner key" ? inner.get("row") : row))
      return { seawall, inner, slow, items: cache({ load: slow.load, tags: () => ["listed"], localTier }) }
    })
    const early = reader.items.get(1)
    await reader.slow.reached
    await change(writer, () => (row = "new"))
    writer.slow.release()
    const during = [reader.items.get(1), writer.items.get(1)]
    reader.slow.release()
    expect(await early).toBe("old")
    expect(await Promise.all(during)).toEqual(["new", "new"])
    expect([await reader.items.get(1), await writer.items.get(1)]).toEqual(["new", "new"])
  })
})

it("one caller's abort spares the others, here and in another process", async () => {
  const slow = held((_, { signal }) => (signals.push(signal), "value"))
  const signals = []
  const [here, there] = pair().map(({ cache }) => cache({ load: slow.load, distributedMutex: { lease: "30s" } }))
  const leaver = new AbortController()
  const first = errorOf(here.get(1, { signal: leaver.signal }))
  await slow.reached
  const others = [here.get(1), there.get(1)]
  leaver.abort("left")
  expect(await first).toBe("left")
  slow.release()
  expect([await Promise.all(others), signals.map(({ aborted }) => aborted)]).toEqual([["value", "value"], [false]])
})

it("an Effect program's 7 is the same key, and its entries of the same version are never taken for ours", async () => {
  const { cache, logs } = open({ store: redis.url, prefix: "both" })
  let round = 0
  const items = cache({ load: () => [++round] })
  const effects = Pipeline.make({
    name: "item",
    key: Schema.Int,
    value: Schema.Option(Schema.Json),
    version: "1",
    ttl: "1h",
    lookup: () => Effect.succeedSome(["theirs"]),
  })
  const run = (effect) =>
    Effect.runPromise(
      effect.pipe(Effect.scoped, Effect.provide(RedisStore.layer({ url: redis.url, prefix: "both", timeout: "10s" }))),
    )
  const theirs = async () => (await run(Effect.flatMap(Pipeline.build(effects), (built) => built.get(7)))).value
  expect([await theirs(), await items.get("7"), await theirs(), await items.get(7n)]).toEqual([
    ["theirs"],
    [1],
    ["theirs"],
    [1],
  ])
  await run(Effect.flatMap(CacheWriter.make({ name: "item", key: Schema.Int }), (writer) => writer.invalidate(7)))
  expect([await items.get("7"), logs]).toEqual([[2], []])
})

it("the command finds an object key however it is typed, and shows its value as a program would", async () => {
  let round = 0
  const items = open({ store: redis.url, prefix: "typed" }).cache({
    load: () => [{ round: ++round, at: new Date(0), bytes: Buffer.from("a") }],
  })
  const program = bundled(new URL("../../redis/src/cli/process.ts", import.meta.url))
  const seawall = (...args) =>
    promisify(execFile)(process.execPath, [program, ...args, "--url", redis.url, "--prefix", "typed"])
  const key = { tenant: "oak", page: "7" }
  await items.get(key)
  expect((await seawall("show", "item", '{"tenant":"oak","page":"7"}')).stdout).toContain(
    "[ { round: 1, at: 1970-01-01T00:00:00.000Z, bytes: { Buffer: 'YQ==' } } ]",
  )
  await seawall("invalidate", "item", "{ tenant: oak, page: 7 }")
  expect(await items.get(key)).toMatchObject([{ round: 2 }])
})

/** Each of these stores reaches the same entries. */
const expectOneStore = async (...stores) => {
  const prefix = `p${++prefixes}`
  const values = []
  for (const store of stores)
    values.push(
      await open({ store, prefix })
        .cache({ load: () => values.length })
        .get(1),
    )
  expect(values).toEqual(stores.map(() => 0))
}

it("the store is a URL as people type it, its options, or an ioredis client", () => {
  const { host, port, url } = redis
  const client = new Redis(url, { lazyConnect: true })
  return expectOneStore(
    url,
    ` ${url}\n`,
    new URL(url),
    { url: `redis://${host}:${port}`, password: async () => "hunter2" },
    client,
  )
})

it("a wrong password rejects ready and each call with SETUP, and is not quoted", async () => {
  const { seawall, cache } = open({ store: redis.url.replace("hunter2", "hunter3") })
  for (const call of [seawall.ready(), cache({ load: () => 1 }).get(1)].map(errorOf)) {
    expect(await call).toMatchObject({ code: "SETUP", message: expect.not.stringContaining("hunter") })
  }
})

describe("on other topologies", () => {
  const servers = shared(Effect.all({ sentinel: startSentinel(), cluster: startCluster() }, { concurrency: 2 }))

  it("the store is the options of Sentinel or Cluster", async () => {
    const [{ name, sentinels }, { nodes }] = [servers.sentinel, servers.cluster]
    const addresses = (list) => list.map(({ host, port }) => ({ host, port }))
    await expectOneStore({ name, sentinels }, new Redis({ name, sentinels: addresses(sentinels), lazyConnect: true }))
    await expectOneStore({ nodes }, new Cluster(addresses(nodes), { lazyConnect: true }))
    expect(
      (await errorOf(open({ store: `redis://${nodes[0].host}:${nodes[0].port}` }).seawall.ready())).message,
    ).toContain("Use store: { nodes }")
  })
})
