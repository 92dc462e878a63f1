import { resolve } from "node:path"
import { MemoryStore } from "@seawall/core"
import { hasRedis, startRedis } from "@seawall/servers"
import { Console, Effect, Layer, Option, Redacted } from "effect"
import * as Catalogue from "../catalogue/Catalogue.ts"
import * as Database from "../catalogue/Database.ts"
import * as Table from "../catalogue/Table.ts"
import { readOptions, runCommand, urlFromEnv } from "../cli.ts"
import * as Joined from "./joined.ts"
import * as Naive from "./naive.ts"
import * as Nodes from "./nodes.ts"
import type { Side } from "./protocol.ts"
import * as Redis from "./redis.ts"
import * as Report from "./report.ts"
import * as Scenes from "./scenes.ts"
import * as Source from "./source.ts"
import { type Cast, play, type Scene } from "./stage.ts"
import * as Trace from "./trace.ts"
import * as Watcher from "./watcher.ts"

const HELP = `Usage: pnpm run demo [--trace FILE]

Sends the same traffic through naive cache-aside and through Seawall, and counts the database
queries and stale reads of each. There is a scene for each hole of cache-aside, one for tagged
list pages, and one for changes made in plain SQL. The last has pages that join two tables, and
sets Seawall beside a cache that invalidates by table.

Options:
  --trace FILE  replay a file of keys instead, one a line (UTF-8, up to ${Trace.MAX_MIB} MiB)
  -h, --help    show this text

Environment:
  REDIS_URL     the Redis to use. Without it the demo starts redis-server or, if there is none,
                runs its nodes in one process on the memory store
  DATABASE_URL  the Postgres to use. Without it the demo runs an embedded one

The demo makes its own tables and its own keys, removes them when it ends, and touches no others.`

/** A place on Redis for this run's keys, if there is any Redis to be had. */
const findRedis = Effect.gen(function* () {
  const url = yield* urlFromEnv("REDIS_URL")
  if (Option.isSome(url)) {
    const place = yield* Redis.reserve(url.value)
    yield* Console.log(`Store:    Redis at REDIS_URL, under the prefix ${place.prefix}`)
    return Option.some(place)
  }
  if (!hasRedis()) {
    yield* Console.log(
      "Store:    the memory store, as REDIS_URL is not set and the PATH has no redis-server 7 or later",
    )
    return Option.none()
  }
  const server = yield* startRedis()
  yield* Console.log("Store:    a redis-server started for this run")
  return Option.some({ url: Redacted.make(server.url), prefix: "seawall-demo" })
})

const show = Effect.fnUntraced(function* (cast: Cast, scene: Scene) {
  const playOn = (side: Side) =>
    Effect.scoped(
      Effect.flatMap(Report.progress(Report.labels[side], scene.requests), (report) => play(cast, scene, side, report)),
    )
  yield* Console.log(Report.heading(scene, Report.usedIn(scene)))
  yield* Console.log(Report.table({ naive: yield* playOn("naive"), seawall: yield* playOn("seawall") }, scene))
})

const demo = Effect.gen(function* () {
  const options = yield* readOptions({ help: { type: "boolean", short: "h" }, trace: { type: "string" } })
  if (options.help) return yield* Console.log(HELP)
  // pnpm runs a script in the workspace's root, and keeps the folder that it was called from in INIT_CWD.
  const trace =
    options.trace === undefined ? undefined : yield* Trace.read(resolve(process.env.INIT_CWD ?? "", options.trace))
  const products = trace?.products ?? Scenes.PRODUCTS

  const place = yield* findRedis
  const databaseUrl = yield* urlFromEnv("DATABASE_URL")
  yield* Console.log(`Database: ${Database.describe(databaseUrl)}`)
  const services = yield* Catalogue.layer.pipe(
    Layer.provideMerge(Table.layerTemporary({ tenants: [Source.TENANT], products })),
    Layer.provideMerge(Database.layer(databaseUrl)),
    Layer.merge(Option.isSome(place) ? Redis.layerStore(place.value) : MemoryStore.layer({ capacity: 4 * products })),
    Layer.build,
  )
  const source = yield* Effect.provide(Source.make, services)
  const watch = (cache: string) => Effect.provide(Watcher.start(cache), services)

  yield* Console.log(`Nodes:    ${Nodes.COUNT} ${Option.isSome(place) ? "processes" : "caches in this process"}`)
  const nodes = yield* Option.isSome(place)
    ? Nodes.inProcesses(source, place.value)
    : Effect.provide(Nodes.inProcess(source), services)

  for (const scene of trace ? [Trace.toScene(trace)] : Scenes.all) yield* show({ nodes, source, watch }, scene)
  if (trace) return

  const naiveStore = Option.isSome(place)
    ? Naive.layerRedis(yield* Redis.connect(place.value.url), place.value.prefix)
    : Naive.layerMemory
  yield* Console.log(Report.heading(Joined.scene, "withSqlTracking"))
  const counts = yield* Joined.play.pipe(Effect.provide(naiveStore), Effect.provide(services))
  yield* Console.log(Report.table(counts, { rival: "by table" }))
})

runCommand("demo", Effect.scoped(demo))
