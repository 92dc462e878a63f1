/**
 * Checks the `seawall` command as a user has it.
 *
 * @module
 */
import { deepStrictEqual, match } from "node:assert"
import { execFileSync, fork } from "node:child_process"
import { once } from "node:events"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { startRedis, until } from "@seawall/servers"
import { Effect } from "effect"

/** Answers each message with a get. Every load gives the next price. */
const application = (redis: string) => `
import { Pipeline, withLocalTier } from "@seawall/core"
import { RedisStore } from "${redis}"
import { Effect, Schema } from "effect"

let price = 0
const products = Pipeline.make({
  name: "product",
  key: Schema.Struct({ shop: Schema.String, id: Schema.Number }),
  value: Schema.Struct({ price: Schema.Number }),
  ttl: "1 hour",
  lookup: () => Effect.sync(() => ({ price: ++price })),
}).pipe(withLocalTier({ ttl: "1 hour" }))

const serve = Effect.gen(function* () {
  const cache = yield* Pipeline.build(products)
  const answer = Effect.gen(function* () {
    const before = (yield* cache.stats).localHits
    const { price } = yield* cache.get({ shop: "oak", id: 42 })
    process.send({ price, local: (yield* cache.stats).localHits > before })
  })
  process.on("message", () => Effect.runPromise(answer))
  process.send("ready")
  yield* Effect.never
})
await Effect.runPromise(serve.pipe(Effect.scoped, Effect.provide(RedisStore.layerConfig({ timeout: "10 seconds" }))))
`

interface Answer {
  readonly price: number
  readonly local: boolean
}

const KEY = '{ "shop": "oak", "id": 42 }'

/**
 * In a project where the packages are installed, `npx seawall` shows an entry and invalidates it, and another process's
 * local tier lets go of it. `redis` is what the project imports the Redis store as.
 */
export const checkCommand = (project: string, redis = "@seawall/redis"): Promise<void> =>
  Effect.gen(function* () {
    const { url } = yield* startRedis()
    // A user's shell has no settings of a package manager, and none for another Redis.
    const inherited = Object.entries(process.env).filter(([name]) => !/^(p?npm|REDIS|SEAWALL)_/.test(name))
    const options = { cwd: project, env: { ...Object.fromEntries(inherited), REDIS_URL: url } }
    const seawall = (...args: Array<string>) =>
      execFileSync("npx", ["--no-install", "seawall", ...args, "--timeout", "10s"], { ...options, encoding: "utf8" })

    const file = join(project, "localTier.mjs")
    writeFileSync(file, application(redis))
    const other = yield* Effect.acquireRelease(
      Effect.sync(() => fork(file, { ...options, execArgv: [] })),
      (child) => Effect.sync(() => child.kill()),
    )
    const ended = new AbortController()
    other.on("exit", () => ended.abort())
    const next = async () => (await once(other, "message", { signal: ended.signal }))[0] as Answer
    const get = () => {
      other.send("get")
      return next()
    }
    yield* Effect.promise(next)
    yield* until("a hit in the other process's local tier", async () => (await get()).local)

    match(seawall("show", "product", KEY), /state +fresh.*value +\{"price":1\}/s)
    deepStrictEqual(yield* Effect.promise(get), { price: 1, local: true })
    match(seawall("invalidate", "product", KEY), /^Invalidated product \{"id":42,"shop":"oak"\}\n$/)
    yield* until("the local tier to let go", async () => (await get()).price === 2, 5_000)
    console.log("ok  npx seawall shows an entry and invalidates it, and another process's local tier lets go of it")
  }).pipe(Effect.scoped, Effect.runPromise)
