/**
 * The strategy that derives a value's tags from its lookup's SQL.
 *
 * @module
 */
import { CacheStore, Series, Strategy } from "@seawall/core"
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import * as Option from "effect/Option"
import * as Scope from "effect/Scope"
import type { Reason, Refusal } from "./internal/analysis/terms.ts"
import { textsOfKey } from "./internal/tracking/changes.ts"
import { SqlTracking } from "./internal/tracking/service.ts"

/** Outside every other strategy, so that it sees the statements of their `load` hooks too. */
const ORDER = -1_000
/** How many different causes a cache logs. */
const MOST_LOGGED = 100

const makeRefused = Effect.fnUntraced(function* (cache: string) {
  const scope = yield* Effect.scope
  const description = "Loads of a tracked cache that were not stored, as their changes could not be followed"
  const counted = new Set<Reason>()
  const logged = new Set<string>()
  return Effect.fnUntraced(function* ({ reason, why }: Refusal) {
    const counter = Metric.counter("seawall_postgres_unstored_total", {
      description,
      attributes: { cache, reason },
      incremental: true,
    })
    if (counted.size < counted.add(reason).size) yield* Scope.provide(Series.keep(counter), scope)
    yield* Metric.update(counter, 1)
    if (logged.size === MOST_LOGGED || logged.size === logged.add(why).size) return
    yield* Effect.logWarning(`Cache "${cache}": a lookup's value is returned but not stored, because ${why}`)
  })
})

/** A filter that is not given each new row's key, in the cache's own spelling, would reject that row. */
const checkFilter = <K, A, E>(
  cache: Strategy.CacheContext<K, A, E>,
  filtered: ReadonlyArray<string>,
): Strategy.Hooks<K, A, E>["miss"] => {
  const refusal = (remedy: string) => new Error(`Cache "${cache.name}" has withBloom and withSqlTracking, so ${remedy}`)
  if (cache.absent === undefined || !cache.strategies.some(({ name }) => name === "bloom")) return undefined
  if (!filtered.includes(cache.name)) {
    throw refusal(
      `Postgres.layer must be told where its keys come from. List that table as { name, bloom: { cache: "${cache.name}", key: "id" } }.`,
    )
  }
  const misfit = refusal("its key must be one column's value as Postgres spells it: a number, a bigint or a text.")
  if (cache.keySpelling !== undefined) throw misfit
  return (next) => (key, id, stale) =>
    typeof key !== "object" && textsOfKey(String(key)).includes(id) ? next(key, id, stale) : Effect.die(misfit)
}

/**
 * Invalidates a value when a row changes that its lookup's statements have read, whoever changes it. A value whose changes
 * cannot be followed is returned and not stored, and the reason is logged. It needs `Postgres.layer`.
 *
 * @example
 * ```ts
 * import { Pipeline } from "@seawall/core"
 * import { withSqlTracking } from "@seawall/postgres"
 * import { Effect, Schema } from "effect"
 * import { SqlClient } from "effect/sql"
 *
 * export const names = Pipeline.make({
 *   name: "names",
 *   key: Schema.Int,
 *   value: Schema.Array(Schema.Struct({ name: Schema.String })),
 *   ttl: "30 minutes",
 *   lookup: (tenant) =>
 *     Effect.flatMap(SqlClient.SqlClient, (sql) => sql<{ name: string }>`SELECT name FROM products WHERE tenant = ${tenant}`),
 * }).pipe(withSqlTracking())
 * ```
 */
export const withSqlTracking = (): Strategy.Strategy<SqlTracking> =>
  Strategy.make({
    name: "sqlTracking",
    order: ORDER,
    hooks: (cache) =>
      Effect.gen(function* () {
        const { scheme, store, filtered, track } = yield* SqlTracking
        if (Option.exists(yield* Effect.serviceOption(CacheStore), (own) => own !== store)) {
          const remedy = "Make the store's Layer once, and provide that one to both."
          return yield* Effect.die(
            new Error(
              `Cache "${cache.name}" has another store than Postgres.layer, so no change would reach it. ${remedy}`,
            ),
          )
        }
        const refused = yield* makeRefused(cache.name)
        const call = <A, E>(work: Effect.Effect<A, E>) => track(work, refused)
        return {
          tagScheme: scheme,
          miss: checkFilter(cache, filtered),
          // Under `lookupMany` a key's load and its batch's call are apart, and either may send statements.
          load: (next) => (key) => call(Effect.suspend(() => next(key))),
          call,
        }
      }),
  })
