import { PgClient } from "@effect/sql-pg"
import { parser } from "@prometheus-io/lezer-promql"
import { Pipeline, withBloom, withCircuitBreaker } from "@seawall/core"
import { Postgres, withSqlTracking } from "@seawall/postgres"
import { RedisStore } from "@seawall/redis"
import { startPostgres, startRedis } from "@seawall/servers"
import { Effect, Layer, Logger, Metric, Redacted, Schema, Stream } from "effect"
import { PrometheusMetrics } from "effect/observability"
import { beforeAll, expect, it } from "vitest"
import { filesMatching, published, read } from "../src/snippets.ts"

const dashboard = JSON.parse(read("docs/grafana.json"))
const targets = dashboard.panels.flatMap(({ targets = [] }) => targets)
const variables = dashboard.templating.list

/** Puts an application through enough for each of its metrics to appear, and gives what Prometheus would scrape. */
const scrape = Effect.gen(function* () {
  const [redis, postgres] = yield* Effect.all([startRedis(), startPostgres], { concurrency: 2 })
  yield* postgres.psql("CREATE TABLE items (id int)")
  const services = Layer.mergeAll(
    RedisStore.layer({ url: redis.url, timeout: "10 seconds" }),
    PgClient.layer({ url: Redacted.make(postgres.url) }),
  )
  const application = Effect.gen(function* () {
    const cache = yield* Pipeline.make({
      name: "item",
      key: Schema.Int,
      value: Schema.Option(Schema.Int),
      ttl: "1 hour",
      lookup: Effect.succeedSome,
    }).pipe(withBloom({ capacity: 10, keys: Stream.make(1) }), withCircuitBreaker(), Pipeline.build)
    const changes = Postgres.changes({ name: "shop", table: "items", columns: Schema.Struct({ id: Schema.Int }) })
    yield* Postgres.install(changes)
    yield* Postgres.watch(changes, { onRows: () => Effect.void, onAll: cache.invalidateAll })
    yield* cache.get(1)
    const tracking = yield* Layer.build(Postgres.layer({ name: "shop", tables: ["items"] }))
    const readsNothing = Pipeline.make({ name: "echo", value: Schema.String, ttl: "1 hour", lookup: Effect.succeed })
    yield* (yield* Effect.provide(Pipeline.build(readsNothing.pipe(withSqlTracking())), tracking)).get("a")
    const untilExported = (name) =>
      Effect.repeat(Effect.delay(PrometheusMetrics.format(), 10), { until: (text) => text.includes(name) })
    yield* Effect.all([untilExported("bloom_ready"), untilExported("outbox_age"), redis.kill])
    yield* Effect.flip(cache.invalidateMany(Array.from({ length: 100_001 }, (_, id) => id)))
    return yield* PrometheusMetrics.format()
  })
  return yield* Effect.provide(Effect.scoped(application), services)
})

/** Each exported series' name, with its metric, its type and its labels. */
const exported = new Map()
let text

beforeAll(async () => {
  text = await scrape.pipe(
    Effect.scoped,
    Effect.provideService(Metric.MetricRegistry, new Map()),
    Effect.provide(Logger.layer([])),
    Effect.runPromise,
  )
  let metric
  for (const line of text.split("\n")) {
    metric = /^# TYPE (\w+) (\w+)/.exec(line)?.slice(1) ?? metric
    const [, name, labels] = /^(seawall_\w+)\{(.*)\} /.exec(line) ?? []
    if (name === undefined) continue
    // Prometheus adds `job` itself.
    const names = ["job", ...Array.from(labels.matchAll(/(\w+)="/g), ([, label]) => label)]
    exported.set(name, { metric: metric[0], type: metric[1], labels: new Set(names) })
  }
})

/** What a query names, by Prometheus's own grammar. */
const partsOf = (query) => {
  const filled = query.replaceAll("$__rate_interval", "1m")
  const parts = { Identifier: [], LabelName: [], errors: 0 }
  parser.parse(filled).iterate({
    enter: ({ type, from, to }) => {
      if (type.isError) parts.errors++
      else parts[type.name]?.push(filled.slice(from, to))
    },
  })
  return { series: parts.Identifier, labels: parts.LabelName, errors: parts.errors }
}

const faultsOf = (query, shown) => {
  const { series, labels, errors } = partsOf(query)
  if (errors > 0 || series.length === 0) return ["bad syntax"]
  const grouped = Array.from(query.matchAll(/ by \((.*?)\)/g), ([, list]) => list.split(", "))
  return [
    ...series.flatMap((name) => {
      if (!exported.has(name)) return [`no series ${name}`]
      const lacking = [...labels, ...shown].filter((label) => !exported.get(name).labels.has(label))
      const isRateOfGauge = exported.get(name).type === "gauge" && new RegExp(`(rate|increase)\\(${name}`).test(query)
      return [...new Set(lacking)]
        .map((label) => `${name} has no ${label}`)
        .concat(isRateOfGauge ? `${name} is a gauge` : [])
    }),
    ...shown.filter((label) => grouped.some((kept) => !kept.includes(label))).map((label) => `${label} is summed away`),
    ...Array.from(query.matchAll(/\$(?!__)(\w+)/g), ([, name]) => name)
      .filter((name) => !variables.some((variable) => variable.name === name))
      .map((name) => `no variable ${name}`),
  ]
}

const exportedMetrics = () => new Set(Array.from(exported.values(), ({ metric }) => metric))

it("the scrape has every metric that the source names", () => {
  const sources = filesMatching(...published.map((name) => `packages/${name}/src`)).map(read)
  expect(exportedMetrics()).toEqual(new Set(sources.join().match(/(?<=")seawall_\w+[a-z](?=")/g)))
})

it("every query names series and labels that are exported", () => {
  for (const { expr, legendFormat } of targets) {
    expect(faultsOf(expr, legendFormat.match(/(?<=\{\{)\w+/g)), expr).toEqual([])
  }
  for (const { query } of variables.filter(({ type }) => type === "query")) {
    const [, selector, label] = /^label_values\((.*), (\w+)\)$/.exec(query)
    expect(faultsOf(selector, [label]), query).toEqual([])
  }
})

it("every exported metric is on the dashboard and in the manual", () => {
  const shown = targets.flatMap(({ expr }) => partsOf(expr).series).map((name) => exported.get(name)?.metric)
  expect(new Set(shown)).toEqual(exportedMetrics())
  expect(new Set(read("docs/operating/observability.md").match(/seawall_\w+/g))).toEqual(exportedMetrics())
})

it("the manual explains every cause of a miss and of an unstored value, and no other", () => {
  const tables = read("docs/guides/why-a-miss.md").match(/^\| cause \|.*\n(\|.*\n)+/gm)
  const explained = tables.map((table) => new Set(table.match(/(?<=^\| `)\w+/gm)))
  const causesOf = (name) => new Set(text.match(new RegExp(`(?<=^${name}\\{.*cause=")\\w+`, "gm")))
  expect(explained).toEqual(["seawall_miss_causes_total", "seawall_unstored_total"].map(causesOf))
})

it("each panel has an id of its own", () => {
  expect(new Set(dashboard.panels.map(({ id }) => id)).size).toBe(dashboard.panels.length)
})

it.each([
  ["sum(seawall_hits_total", [], "bad syntax"],
  ["seawall_hit_total", [], "no series seawall_hit_total"],
  ['seawall_redis_up{cache="a"}', [], "seawall_redis_up has no cache"],
  ["sum by (tier) (seawall_misses_total)", [], "seawall_misses_total has no tier"],
  ["sum by (cache) (seawall_hits_total)", ["tier"], "tier is summed away"],
  ["rate(seawall_redis_up[1m])", [], "seawall_redis_up is a gauge"],
  ['seawall_hits_total{cache="$name"}', [], "no variable name"],
])("the check refuses %s", (query, shown, fault) => expect(faultsOf(query, shown)).toEqual([fault]))
