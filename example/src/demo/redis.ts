import type { CacheStore } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { Effect, Layer, type Redacted, References, type Scope, Stream } from "effect"
import { Redis } from "ioredis"
import { explain, type UserError } from "../cli.ts"

/** Where one run keeps its keys. */
export interface Place {
  readonly url: Redacted.Redacted
  readonly prefix: string
}

/** Seawall's store. The timeout is long because a stall that passed for an outage would change the counts. */
export const layerStore = (place: Place): Layer.Layer<CacheStore, Error> =>
  RedisStore.layer({ ...place, timeout: "5 seconds" })

/** A plain connection, which fails instead of reconnecting. */
export const connect = Effect.fnUntraced(function* (
  url: Redacted.Redacted,
): Effect.fn.Return<Redis, UserError, Scope.Scope> {
  const options = { lazyConnect: true, retryStrategy: () => null, connectTimeout: 5_000, commandTimeout: 10_000 }
  const redis = yield* Effect.acquireRelease(
    Effect.sync(() => new Redis({ ...RedisStore.parseUrl(url), ...options })),
    (redis) => Effect.sync(() => redis.disconnect()),
  )
  // The promise says only that the connection is closed. The event says why.
  let cause: unknown
  redis.on("error", (error) => (cause ??= error))
  const unreachable = explain("Cannot reach the Redis at REDIS_URL")
  yield* Effect.tryPromise({ try: () => redis.connect(), catch: (error) => unreachable(cause ?? error) })
  return redis
})

const deleteKeys = (redis: Redis, prefix: string) =>
  Stream.fromAsyncIterable<Array<string>, UserError>(
    redis.scanStream({ match: `${prefix}:*`, count: 5_000 }),
    explain("SCAN failed"),
  ).pipe(
    Stream.runForEach((keys) => (keys.length === 0 ? Effect.void : Effect.tryPromise(() => redis.unlink(keys)))),
    Effect.catch(() =>
      Effect.logWarning(
        `Could not delete the keys under ${prefix}. Nothing else uses them, so they are safe to delete.`,
      ),
    ),
  )

/** A prefix that nobody else uses, on a Redis that answers. Its keys are deleted when the scope closes. */
export const reserve = Effect.fnUntraced(function* (
  url: Redacted.Redacted,
): Effect.fn.Return<Place, Error, Scope.Scope> {
  const place = { url, prefix: `seawall-demo-${crypto.randomUUID().slice(0, 13)}` }
  // The store says what is wrong with a URL, a password or an ACL. It does start without a server, which is no use here.
  yield* Layer.build(layerStore(place)).pipe(
    Effect.scoped,
    Effect.provideService(References.MinimumLogLevel, "None"),
    Effect.mapError(explain("Cannot use REDIS_URL")),
  )
  const redis = yield* connect(url)
  yield* Effect.addFinalizer(() => deleteKeys(redis, place.prefix))
  return place
})
