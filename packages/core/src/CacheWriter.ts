/**
 * Changing cached data: across a transaction, and from a service that never reads the cache.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { HoldOption, TransactionOptions, Writer } from "./Cache.ts"
import type { CacheError } from "./CacheError.ts"
import { openSession } from "./internal/session/sharing.ts"
import { makeKeyCodec } from "./internal/codec/key/key.ts"
import { detach } from "./internal/detach.ts"
import { makeRuntime } from "./internal/runtime/runtime.ts"
import { makeCounters } from "./internal/telemetry.ts"
import { agreeOnKeys } from "./internal/write/keyAgreement.ts"
import { carried, levelOf } from "./internal/write/levels.ts"
import { transact } from "./internal/write/transaction.ts"
import { holdMsOf, makeWriter } from "./internal/write/writer.ts"
import * as Options from "./Options.ts"
import { type CacheStore, EVERY_KEY } from "./store/CacheStore.ts"

/** The members of a cache that change data. */
export type CacheWriter<K> = Writer<K>

/**
 * A writer for the cache of this name, whose key Schema it must share. It needs no lookup and no value Schema.
 *
 * @example
 * ```ts
 * import { CacheWriter } from "@seawall/core"
 * import { Effect, Schema } from "effect"
 *
 * export const onProductChanged = Effect.gen(function* () {
 *   const products = yield* CacheWriter.make({ name: "product", key: Schema.Int })
 *   return (id: number) => products.invalidate(id)
 * })
 * ```
 */
export const make = <K = string>(
  options: HoldOption & {
    readonly name: string
    readonly key?: Schema.Codec<K, unknown> | undefined
  },
): Effect.Effect<CacheWriter<K>, never, CacheStore | Scope.Scope> => {
  const name = Options.name("CacheWriter.make: name", options.name)
  const { idOf, shape } = makeKeyCodec<unknown>(name, options.key ?? Schema.String)
  const holdMs = holdMsOf("CacheWriter.make: holdFor", options)
  return detach(
    Effect.gen(function* () {
      const session = yield* openSession(name)
      yield* agreeOnKeys(name, session, { role: "writer", shape })
      const runtime = yield* makeRuntime
      const counters = yield* makeCounters(name)
      const {
        changeKey: _,
        invalidateAs: __,
        ...writer
      } = makeWriter({ name, idOf, session, runtime, counters, holdMs })
      return writer
    }),
  )
}

/** Changes a cache's keys by their texts. */
export interface TextWriter {
  /**
   * Invalidates the keys that have these texts.
   *
   * @example
   * ```ts
   * import type { CacheWriter } from "@seawall/core"
   *
   * declare const products: CacheWriter.TextWriter
   *
   * export const onChanged = (ids: Array<number>) => products.invalidateMany(ids.map(String))
   * ```
   */
  readonly invalidateMany: Writer<string>["invalidateMany"]
  /**
   * Invalidates every key of the cache.
   *
   * @example
   * ```ts
   * import type { CacheWriter } from "@seawall/core"
   *
   * declare const products: CacheWriter.TextWriter
   *
   * export const onTruncated = products.invalidateAll
   * ```
   */
  readonly invalidateAll: Writer<string>["invalidateAll"]
  /**
   * Drops this process's copies of these keys, or of all. Until the scope closes, the cache's Bloom filter rejects none
   * of them here.
   *
   * @example
   * ```ts
   * import type { CacheWriter } from "@seawall/core"
   * import { Effect } from "effect"
   *
   * declare const products: CacheWriter.TextWriter
   * declare const untilInvalidated: Effect.Effect<void>
   *
   * export const onOwnCommit = Effect.scoped(Effect.andThen(products.distrust(["7"]), untilInvalidated))
   * ```
   */
  readonly distrust: (texts?: ReadonlyArray<string>) => Effect.Effect<void, never, Scope.Scope>
}

/**
 * A writer for a program that passes on another system's changes, and has no key Schema. `KeyText` says how a key is
 * spelt.
 *
 * @example
 * ```ts
 * import { CacheWriter } from "@seawall/core"
 * import { Effect } from "effect"
 *
 * export const onMessage = (message: { cache: string; keys: Array<string> }) =>
 *   Effect.scoped(Effect.flatMap(CacheWriter.byText(message.cache), (writer) => writer.invalidateMany(message.keys)))
 * ```
 */
export const byText = (name: string): Effect.Effect<TextWriter, never, CacheStore | Scope.Scope> =>
  detach(
    Effect.gen(function* () {
      const session = yield* openSession(Options.name("CacheWriter.byText: name", name))
      const [runtime, counters] = [yield* makeRuntime, yield* makeCounters(name)]
      const { invalidateMany, invalidateAll } = makeWriter({
        name,
        idOf: String,
        session,
        runtime,
        counters,
        holdMs: 0,
      })
      return { invalidateMany, invalidateAll, distrust: (texts = [EVERY_KEY]) => session.distrust(texts) }
    }),
  )

/**
 * Keeps every key that is written, invalidated, expired, refreshed or set inside `effect` out of the store until `effect` has
 * ended. Put it round `sql.withTransaction`, so that this is after the COMMIT.
 *
 * @example
 * ```ts
 * import { CacheWriter } from "@seawall/core"
 * import { Effect } from "effect"
 * import { SqlClient } from "effect/sql"
 *
 * export const rename = Effect.fn(function* (products: CacheWriter.CacheWriter<number>, id: number, name: string) {
 *   const sql = yield* SqlClient.SqlClient
 *   const update = sql`UPDATE products SET name = ${name} WHERE id = ${id}`
 *   yield* CacheWriter.transaction(sql.withTransaction(Effect.andThen(update, products.invalidate(id))))
 * })
 * ```
 */
export const transaction = <A, E, R>(
  effect: Effect.Effect<A, E, R>,
  options?: TransactionOptions,
): Effect.Effect<A, E | CacheError, R> => transact("CacheWriter.transaction", options, () => carried(effect))

/** Stands for the outermost `write` or `transaction` that the running code is inside, even behind a Promise. It is for a driver's wrapper. */
export const enclosing: Effect.Effect<object | undefined> = Effect.withFiberSucceed(
  (fiber) => levelOf(fiber)?.transaction,
)
