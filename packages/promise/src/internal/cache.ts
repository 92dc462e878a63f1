/**
 * `seawall.cache`. The engine's values are Options, so that `undefined` is an absence.
 *
 * @module
 */
import { Custom, type Cache as EngineCache, Options, Pipeline } from "@seawall/core"
import type { StandardSchemaV1 } from "@standard-schema/spec"
import * as Effect from "effect/Effect"
import { identity } from "effect/Function"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import type { Cache, ReadOptions } from "../Cache.ts"
import type { CommonOptions, Duration, LoadContext } from "../CacheOptions.ts"
import type { Engine } from "./engine.ts"
import { checking, errorOf, knownOptions } from "./errors.ts"
import { copyKey, Key } from "./keys.ts"
import { loadOf, lookupOf } from "./load.ts"
import { type AnyPipeline, STRATEGIES, strategiesOf } from "./strategies.ts"
import { type Classes, classesOf } from "./values/classes.ts"
import { copyValue, valuesOf } from "./values/values.ts"
import { listOf, writerOf } from "./writer.ts"
import type { PostgresMembers } from "./postgres.ts"

export interface AnyOptions extends CommonOptions<unknown, unknown> {
  readonly value?: StandardSchemaV1 | undefined
  readonly version?: string | number | undefined
  readonly load?: ((key: unknown, context: LoadContext) => unknown) | undefined
  readonly loadMany?: ((keys: ReadonlyArray<unknown>, context: LoadContext) => unknown) | undefined
  readonly maxBatch?: number | undefined
}

/** What a cache takes from its Seawall. */
export interface Shared extends Pick<PostgresMembers, "tracking"> {
  readonly classes: Classes
  /** The source text of each cache's load, by its name. */
  readonly loads: Map<string, string>
  readonly holdFor: Duration | undefined
}

type Built = EngineCache<unknown, Option.Option<unknown>, unknown>

const OPTIONS = [
  "name",
  "ttl",
  "load",
  "loadMany",
  "maxBatch",
  "value",
  "version",
  "types",
  "tags",
  "loadTimeout",
  "holdFor",
]

const { fromUndefinedOr, getOrUndefined } = Option

/** Whatever is no list of pairs is left for the engine to refuse. */
const toPairs = (pairs: unknown) =>
  Predicate.isIterable(pairs)
    ? Array.from(pairs, (pair) =>
        Array.isArray(pair) && pair.length === 2 ? [pair[0], fromUndefinedOr(pair[1])] : pair,
      )
    : pairs

const sourceOf = (engine: Engine, title: string, { load, loadMany, maxBatch }: AnyOptions, timeoutMs: number) => {
  if (loadMany === undefined) {
    const lookup = lookupOf(engine, Options.callback(`${title}: load`, load!), timeoutMs)
    return { lookup: (key: unknown) => Effect.map(lookup(key), fromUndefinedOr) }
  }
  if (load !== undefined) throw new RangeError(`${title} takes load or loadMany, and not both`)
  const lookup = lookupOf(engine, Options.callback(`${title}: loadMany`, loadMany), timeoutMs)
  return {
    lookupMany: (keys: ReadonlyArray<unknown>) => Effect.map(lookup(keys), toPairs) as Effect.Effect<never>,
    maxBatch,
  }
}

const pipelineOf = (
  engine: Engine,
  shared: Shared,
  title: string,
  options: AnyOptions,
  classes: Classes,
): AnyPipeline => {
  const { name, ttl, tags, loadTimeout = "30 seconds", holdFor = shared.holdFor } = options
  const timeoutMs = Options.positiveDuration(`${title}: loadTimeout`, loadTimeout as number)
  const ttlMs = typeof ttl === "function" ? undefined : Options.duration(`${title}: ttl`, ttl as number)
  const base = Pipeline.make<Option.Option<unknown>, unknown, never, unknown>({
    name,
    key: Key,
    ...valuesOf(title, options, classes),
    ...sourceOf(engine, title, options, timeoutMs),
    ttl:
      typeof ttl === "function"
        ? (value, key) => (Option.isSome(value) ? (ttl(value.value as {}, key) as number) : 0)
        : ttlMs!,
    tags: Predicate.isFunction(tags) ? (value, key) => tags(getOrUndefined(value), key) : tags,
    loadTimeout: timeoutMs,
    holdFor: holdFor as number | undefined,
  })
  return strategiesOf(title, options, ttlMs).reduce((pipeline, strategy) => strategy(pipeline), base)
}

/** Caches of one name share their entries. With another load in the same process, that is more often a slip. */
const warnOfTwin = (engine: Engine, { loads }: Shared, title: string, { name, load, loadMany }: AnyOptions) => {
  const source = String(load ?? loadMany)
  const message = `${title} has been made twice, with different loads, and each may be given the other's values. Give each a name of its own.`
  if ((loads.get(name) ?? source) !== source) Effect.runForkWith(engine.context)(Effect.logWarning(message))
  loads.set(name, source)
}

export const makeCache = (engine: Engine, shared: Shared, options: AnyOptions): Cache<unknown, unknown> => {
  const title = `Cache "${Options.name("seawall.cache: name", options?.name)}"`
  knownOptions(title, options, [...OPTIONS, ...STRATEGIES])
  const classes = checking(() => [...classesOf(options.types), ...shared.classes], title)
  const pipeline = checking(() => pipelineOf(engine, shared, title, options, classes), title)
  warnOfTwin(engine, shared, title, options)
  const tracked = Options.oneOf(`${title}: sqlTracking`, options.sqlTracking ?? false, [true, false])
  const tracking = shared.tracking(`${title} has sqlTracking, so it`)

  const build = tracked
    ? Effect.flatMap(tracking, ({ strategy, services }) =>
        Effect.provideContext(Pipeline.build(strategy(pipeline)), services),
      )
    : Pipeline.build(pipeline)
  let quick: Custom.CallbackGet<unknown, Option.Option<unknown>, unknown> | undefined
  const part = engine.part(Effect.tap(build, (cache) => Effect.sync(() => (quick = Custom.callbackGet(cache)))))
  // A part that has failed stays so, and `seawall.postgres` may yet be called.
  const use = <A>(task: (cache: Built) => Effect.Effect<A, unknown>) =>
    tracked && part.built === undefined ? Effect.andThen(tracking, part.use(task)) : part.use(task)
  // A filter begins to fill, and the first get finds the cache ready. A failure comes again with each call.
  engine.run(use(() => Effect.void)).catch(() => {})

  const read = <A>(task: Effect.Effect<A, unknown>, options: ReadOptions | undefined) =>
    engine.run(task, options?.signal, loadOf(options?.signal))
  const withKey = <A>(key: unknown, task: (cache: Built, key: unknown) => Effect.Effect<A, unknown>) => {
    if (part.built !== undefined) return task(part.built, key)
    const copy = copyKey(key)
    return use((cache) => task(cache, copy))
  }
  const get = (cache: Built, key: unknown) => Effect.map(cache.get(key), getOrUndefined)

  return {
    ...writerOf(engine, use, copyKey),
    get: (key, options) => {
      if (quick === undefined || options?.signal !== undefined || engine.closed())
        return read(withKey(key, get), options)
      return new Promise((resolve, reject) =>
        quick!(key, (exit) =>
          exit._tag === "Success" ? resolve(getOrUndefined(exit.value)) : reject(errorOf(exit.cause)),
        ),
      )
    },
    getMany: async (keys, options) => {
      const list = listOf("getMany", keys, part.built === undefined ? copyKey : identity)
      return (
        await read(
          use((cache) => cache.getMany(list)),
          options,
        )
      ).map(getOrUndefined)
    },
    getSuccess: async (key, options) =>
      getOrUndefined(
        Option.flatten(
          await read(
            withKey(key, (cache, key) => cache.getSuccess(key)),
            options,
          ),
        ),
      ),
    refresh: async (key, options) =>
      getOrUndefined(
        await read(
          withKey(key, (cache, key) => cache.refresh(key)),
          options,
        ),
      ),
    set: (key, value) =>
      engine.change(() => {
        const given = fromUndefinedOr(part.built === undefined ? copyValue(classes, value) : value)
        return withKey(key, (cache, key) => cache.set(key, given))
      }),
    expire: (key) => engine.change(() => withKey(key, (cache, key) => cache.expire(key))),
    stats: () => engine.run(use((cache) => cache.stats)),
    strategies: [...(tracked ? [{ name: "sqlTracking", options: {} }] : []), ...Pipeline.describe(pipeline)],
  }
}
