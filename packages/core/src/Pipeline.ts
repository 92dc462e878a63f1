/**
 * A pipeline describes a cache: its name, Schemas, lookup and strategies. Building it gives the cache.
 *
 * @module
 */
import type * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { Cache, HoldOption, StrategyDescription } from "./Cache.ts"
import { buildCache } from "./internal/build.ts"
import { defaultVersion, escapeVersion } from "./internal/codec/version.ts"
import { detach } from "./internal/detach.ts"
import * as internal from "./internal/spec.ts"
import { holdMsOf } from "./internal/write/writer.ts"
import * as Options from "./Options.ts"
import type { CacheStore } from "./store/CacheStore.ts"

/**
 * An immutable description of a cache from keys `K` to values `A`, whose lookup fails with `E`. Building it needs the
 * services `R`, and reading it `RGet`.
 */
export type Pipeline<K, A, E = never, R = never, RGet = never> = internal.Pipeline<K, A, E, R, RGet>

/** The cache that a pipeline builds. */
export type CacheOf<P> =
  P extends Pipeline<infer K, infer A, infer E, infer _R, infer RGet> ? Cache<K, A, E, RGet> : never

/** Who provides a lookup's services: whoever builds the cache, or each caller. */
export type ServicesAt = "construction" | "lookup"

/** The options of `make` that do not depend on the kind of lookup. */
export interface CommonOptions<K, A> extends HoldOption {
  /** Caches of one name on one store share their entries. */
  readonly name: string
  /** `Schema.String` by default. */
  readonly key?: Schema.Codec<K, unknown> | undefined
  /** Values are stored as this Schema's JSON. Use `Schema.Option` where a row may be missing. */
  readonly value: Schema.Codec<A, unknown>
  /** How long a value is fresh. It may be infinite. A function that returns zero or less keeps that value out. */
  readonly ttl: Options.DurationInput | ((value: NoInfer<A>, key: NoInfer<K>) => Options.DurationInput)
  /** A value's tags, each a string of up to 1 KiB. A change of any of them, through `Tags`, invalidates it. */
  readonly tags?: ((value: NoInfer<A>, key: NoInfer<K>) => Iterable<string> & object) | undefined
  /** 30 seconds by default. */
  readonly loadTimeout?: Options.DurationInput | undefined
  /** Entries of another version are misses. By default, a fingerprint of the value Schema's JSON shape. */
  readonly version?: string | number | undefined
}

/** Options of `make`, for a lookup of one key. */
export interface MakeOptions<K, A, E, R, At extends ServicesAt = "construction"> extends CommonOptions<K, A> {
  /** Runs in a scope of its own, and to its end even if its callers leave. */
  readonly lookup: (key: NoInfer<K>) => Effect.Effect<NoInfer<A>, E, R>
  /**
   * By default the lookup has the services that the cache was built with, and sees nothing of any caller. With `"lookup"`
   * it has the services and the `AsyncLocalStorage` of one caller of its key. Its value still goes to all of them.
   */
  readonly requireServicesAt?: At | undefined
  readonly lookupMany?: undefined
}

/** Options of `make`, for a lookup of many keys. */
export interface MakeManyOptions<K, A, E, R> extends CommonOptions<K, A> {
  /** Loads the keys that missed in one tick. A key that it leaves out is `none`, or an error where values are no Options. */
  readonly lookupMany: (
    keys: ReadonlyArray<NoInfer<K>>,
  ) => Effect.Effect<Iterable<readonly [NoInfer<K>, NoInfer<A>]>, E, R>
  /** The most keys in one call. 1,000 by default. */
  readonly maxBatch?: number | undefined
  readonly requireServicesAt?: "construction" | undefined
  readonly lookup?: undefined
}

const sourceOf = <K, A, E, R>(
  options: MakeOptions<K, A, E, R, ServicesAt> | MakeManyOptions<K, A, E, R>,
  label: (option: string) => string,
): internal.Spec["source"] => {
  const checked = <Input, Output>(option: string, given: unknown) => {
    const text = label(option)
    const lookup = Options.callback(text, given) as (input: Input) => Effect.Effect<Output>
    return (input: Input) => Options.effect(text, lookup(input))
  }
  if (options.lookupMany === undefined) return { lookup: checked("lookup", options.lookup) }
  if (options.lookup !== undefined) Options.refuse(label("lookup"), "left out where there is a lookupMany", "given")
  if ((options.requireServicesAt as ServicesAt) === "lookup") {
    const expected = '"construction" with lookupMany, whose one call serves the callers of many keys'
    Options.refuse(label("requireServicesAt"), expected, options.requireServicesAt)
  }
  return {
    lookupMany: checked("lookupMany", options.lookupMany),
    maxBatch: Options.integer(label("maxBatch"), options.maxBatch ?? 1_000, 1),
  }
}

/**
 * Describes a cache. Throws a `RangeError` that names a bad option.
 *
 * @example
 * ```ts
 * import { Pipeline, withDistributedMutex } from "@seawall/core"
 * import { Effect, Schema } from "effect"
 *
 * export const lengths = Pipeline.make({
 *   name: "length",
 *   value: Schema.Int,
 *   ttl: "1 minute",
 *   lookup: (word) => Effect.succeed(word.length),
 * }).pipe(withDistributedMutex())
 * ```
 */
export const make = <A, E, R, K = string, At extends ServicesAt = "construction">(
  options: MakeOptions<K, A, E, R, At> | MakeManyOptions<K, A, E, R>,
): Pipeline<
  K,
  A,
  E,
  "construction" extends At ? Exclude<R, Scope.Scope> : never,
  "lookup" extends At ? Exclude<R, Scope.Scope> : never
> => {
  const name = Options.name("Pipeline.make: name", options.name)
  const label = (option: string) => `Cache "${name}": ${option}`
  const schema = (option: string, input: unknown) =>
    Schema.isSchema(input) ? (input as internal.Spec["key"]) : Options.refuse(label(option), "a Schema", input)
  const value = schema("value", options.value)
  const { ttl, version } = options
  const servicesAt = Options.oneOf<ServicesAt>(
    label("requireServicesAt"),
    options.requireServicesAt ?? "construction",
    ["construction", "lookup"],
  )
  return internal.fromSpec({
    name,
    key: schema("key", options.key ?? Schema.String),
    value,
    version:
      version === undefined ? defaultVersion(value) : escapeVersion(Options.name(label("version"), `${version}`)),
    ttlMs:
      typeof ttl === "function"
        ? (value, key) => Options.toMillis(ttl(value as A, key as K))
        : Options.duration(label("ttl"), ttl),
    tags:
      options.tags === undefined ? undefined : (Options.callback(label("tags"), options.tags) as internal.Spec["tags"]),
    source: sourceOf(options, label),
    holdMs: holdMsOf(label("holdFor"), options),
    sponsored: servicesAt === "lookup",
    loadTimeoutMs: Options.positiveDuration(label("loadTimeout"), options.loadTimeout ?? "30 seconds"),
    strategies: [],
  })
}

/**
 * Builds the cache. Closing the scope stops its loads, and lets other processes take them over.
 *
 * @example
 * ```ts
 * import { MemoryStore, Pipeline } from "@seawall/core"
 * import { Effect } from "effect"
 *
 * declare const prices: Pipeline.Pipeline<string, number>
 *
 * export const program = Effect.gen(function* () {
 *   const cache = yield* Pipeline.build(prices)
 *   return yield* cache.get("tea")
 * }).pipe(Effect.scoped, Effect.provide(MemoryStore.layer()))
 * ```
 */
export const build = <K, A, E, R, RGet = never>(
  pipeline: Pipeline<K, A, E, R, RGet>,
): Effect.Effect<Cache<K, A, E, RGet>, never, R | CacheStore | Scope.Scope> =>
  detach(buildCache(internal.specOf(pipeline))) as Effect.Effect<Cache<K, A, E>, never, CacheStore | Scope.Scope>

/**
 * A Layer that provides the built cache as `service`.
 *
 * @example
 * ```ts
 * import { MemoryStore, Pipeline } from "@seawall/core"
 * import { Context, Layer } from "effect"
 *
 * declare const prices: Pipeline.Pipeline<string, number>
 *
 * class Prices extends Context.Service<Prices, Pipeline.CacheOf<typeof prices>>()("Prices") {}
 *
 * export const PricesLive = Pipeline.layer(Prices, prices).pipe(Layer.provide(MemoryStore.layer()))
 * ```
 */
export const layer = <I, K, A, E, R, RGet = never>(
  service: Context.Service<I, Cache<K, A, E, RGet>>,
  pipeline: Pipeline<NoInfer<K>, NoInfer<A>, NoInfer<E>, R, NoInfer<RGet>>,
): Layer.Layer<I, never, R | CacheStore> => Layer.effect(service, build(pipeline))

/** The pipeline's own strategies, in the order in which they act. A built cache's `strategies` adds those from Layers. */
export const describe = <K, A, E, R, RGet = never>(
  pipeline: Pipeline<K, A, E, R, RGet>,
): ReadonlyArray<StrategyDescription> => internal.describe(internal.arrange(internal.specOf(pipeline).strategies))
