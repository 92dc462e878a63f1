import * as Seawall from "@seawall/core"
import { Effect, Metric, Stream, Tracer } from "effect"
import { expect } from "vitest"
import { after, makeTable, node, scenario, settle, start } from "./support.ts"

scenario("a known sequence of calls gives exact metrics, and spans under their callers", function* () {
  const spans = []
  const tracer = Tracer.make({ span: (options) => spans[spans.push(new Tracer.NativeSpan(options)) - 1] })
  const table = makeTable({ secret: "v1" }, 100)
  const pipeline = table.pipeline().pipe(
    Seawall.withDistributedMutex(),
    Seawall.withLocalTier(),
    Seawall.withLogicalExpiry({ staleFor: "1 hour" }),
    Seawall.withBloom({ capacity: 10, keys: Stream.make("secret") }),
    Seawall.withCircuitBreaker({ minimumCalls: 1, window: 1 }),
    Seawall.withFallback(() => Effect.succeedNone),
  )
  const as = (name, effect) => Effect.withTracer(Effect.withSpan(effect, name), tracer)
  const [a, b] = [yield* as("boot", node(pipeline)), yield* node(pipeline)]
  yield* settle

  // A loads and B waits. A write voids that load, so B loads, and A then finds it in the store and then locally.
  yield* start(as("first", a.get("secret")))
  yield* start(as("second", b.get("secret")))
  yield* as("update", a.write("secret", table.update("secret", "v2")))
  yield* after(200)
  yield* Effect.all([a.get("secret"), a.get("secret"), a.get("absent")])
  // A stale hit, whose reload fails and opens the breaker. Then a get without the store falls back.
  Object.assign(table, { failing: true, latency: 0 })
  yield* after("1 minute")
  yield* Effect.andThen(a.get("secret"), settle)
  a.cutOff()
  yield* Effect.andThen(as("third", a.get("secret")), settle)

  const metrics = yield* Metric.snapshot
  const shown = metrics.filter(({ attributes, state }) => !attributes.cause || state.count > 0)
  const byName = shown.map(({ id, attributes: { cache, tier, cause, ...others }, state }) => {
    expect([cache, others]).toEqual(["row", {}])
    return [`${id} ${tier ?? cause ?? ""}`.trim(), state.count ?? state.value]
  })
  expect(Object.fromEntries(byName)).toEqual({
    "seawall_hits_total local": 1,
    seawall_audits_total: 0,
    seawall_stale_found_total: 0,
    "seawall_hits_total store": 1,
    "seawall_hits_total stale": 1,
    seawall_misses_total: 3,
    "seawall_miss_causes_total absent": 2,
    "seawall_miss_causes_total storeDown": 1,
    "seawall_unstored_total invalidated": 1,
    seawall_loads_total: 3,
    seawall_load_failures_total: 2,
    seawall_load_duration_seconds: 4,
    seawall_lease_waits_total: 1,
    seawall_refused_commits_total: 1,
    seawall_bloom_rejections_total: 1,
    seawall_bloom_ready: 1,
    seawall_fallbacks_total: 1,
    seawall_store_errors_total: 2,
    seawall_breaker_state: 2,
  })
  expect(metrics.find(({ type }) => type === "Histogram").state.sum).toBeCloseTo(0.2)

  const own = spans.filter(({ name }) => name.startsWith("seawall."))
  expect(own.map(({ name, parent }) => [name, parent.value?.name])).toEqual([
    ["seawall.load", "first"],
    ["seawall.wait", "second"],
    ["seawall.write", "update"],
    ["seawall.load", "second"],
    ["seawall.load", undefined],
    ["seawall.load", "third"],
  ])
  expect(own.map(({ status }) => status._tag)).toEqual(own.map(() => "Ended"))
  expect(new Set(own.flatMap(({ attributes }) => [...attributes.values()]))).toEqual(
    new Set(["row", "write", "absent", "storeDown", "invalidated"]),
  )
})
