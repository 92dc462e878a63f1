/**
 * What `Postgres.layer` does for a `SqlClient`, done for a pool of node-postgres. `@seawall/promise` is built on it.
 *
 * @module
 */
import { type CacheStore, Options } from "@seawall/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Scope from "effect/Scope"
import { feedClient } from "./internal/pool/feedClient.ts"
import type { Pool } from "./internal/pool/pg.ts"
import { wrapPool } from "./internal/pool/wrap.ts"
import { SqlClient, type SqlError } from "./internal/unstable.ts"
import { type LayerOptions, layer, SqlTracking } from "./Postgres.ts"
import type { PostgresSetupError } from "./PostgresSetupError.ts"

/** A pool whose statements are followed, and what `withSqlTracking` needs to follow them. */
export interface Tracked<P> {
  readonly pool: P
  readonly services: Context.Context<SqlTracking>
}

const wrappers = new WeakSet<object>()

const checked = (given: object): Pool => {
  const pool = given as Partial<Pool> | undefined
  const max = pool?.options?.max
  if (typeof pool?.connect !== "function" || typeof max !== "number") {
    throw new RangeError("NodePostgres.track: its pool must be a Pool of node-postgres, as from new pg.Pool()")
  }
  if (wrappers.has(given)) throw new RangeError("NodePostgres.track: its pool is tracked already")
  if (max < 2) Options.refuse("NodePostgres.track: the pool's max", "2 or more, as one is kept for lookups", max)
  return pool as Pool
}

/**
 * Follows some tables until the scope closes or the pool that it gives is ended. A tracked lookup must query that pool.
 * A write through it returns only once the caches show it, and one of its connections is kept for lookups. `misuse`
 * makes the error for a statement that would let a cache keep an old or uncommitted row.
 *
 * @example
 * ```ts
 * import { NodePostgres } from "@seawall/postgres"
 * import pg from "pg"
 *
 * export const tracked = NodePostgres.track(new pg.Pool(), { name: "shop", tables: ["products"] })
 * ```
 */
export const track = <P extends object>(
  given: P,
  options: LayerOptions,
  misuse: (message: string) => Error = (message) => new Error(message),
): Effect.Effect<Tracked<P>, PostgresSetupError | SqlError, CacheStore | Scope.Scope> => {
  const [pool, tracking] = [checked(given), layer(options)]
  return Effect.gen(function* () {
    const scope = yield* Scope.fork(yield* Effect.scope)
    const stop = Scope.close(scope, Exit.void)
    const all = Layer.provide(tracking, Layer.effect(SqlClient, feedClient(pool)))
    const services = Context.pick(SqlTracking)(yield* Effect.onError(Layer.buildWithScope(all, scope), () => stop))
    const context = yield* Effect.context<never>()
    const wrapper = wrapPool(pool, { ...Context.get(services, SqlTracking).parts, context, stop, misuse })
    wrappers.add(wrapper)
    return { pool: wrapper as P, services }
  })
}
