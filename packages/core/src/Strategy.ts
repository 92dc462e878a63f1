/**
 * A strategy is a named set of hooks round a cache's steps. The built-in ones are made with this module alone.
 *
 * @module
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Scope from "effect/Scope"
import type * as Types from "effect/Types"
import type { StrategyDescription } from "./Cache.ts"
import type { CacheContext, Hooks, Load } from "./Hooks.ts"
import { detached } from "./internal/detach.ts"
import { attributeToLoad, beforeChange, loadAround } from "./internal/lookup/currentLoad.ts"
import * as internal from "./internal/spec.ts"
import * as Options from "./Options.ts"

export * from "./Hooks.ts"

declare const opaque: unique symbol

/** The key of whichever cache a strategy is put on. A hook can pass it along, but cannot make one up. */
export interface AnyKey {
  readonly [opaque]: "key"
}

/** The value of whichever cache a strategy is put on. */
export interface AnyValue {
  readonly [opaque]: "value"
}

/** The lookup error of whichever cache a strategy is put on. */
export interface AnyError {
  readonly [opaque]: "error"
}

/** How far a strategy stretches the laws. The testkit's judge allows that much, and the engine takes no notice. */
export interface Bounds {
  /** The longest that its hooks hold up one get or one attempt at a load, as a retry's pause or a rate limit's queue does. */
  readonly delay?: Options.DurationInput | undefined
  /** The most that it adds to a value's life. */
  readonly longerLife?: Options.DurationInput | undefined
  /** For how long after a change it may still give the old value, on any node. */
  readonly lag?: Options.DurationInput | undefined
}

/** What a strategy is made from. */
export interface Definition<K, A, E, R> {
  /** A cache has one strategy of each name: the pipeline's own over a Layer's, and the later over the earlier. */
  readonly name: string
  /** Lower is further out. The default, 0, is outside every built-in strategy; equals act in the order of the pipe. */
  readonly order?: number | undefined
  /** What `Pipeline.describe` shows. */
  readonly options?: StrategyDescription["options"] | undefined
  /** Each is zero by default. */
  readonly bounds?: Bounds | undefined
  /** Runs once for each built cache, in its scope. */
  readonly hooks:
    | Effect.Effect<Hooks<K, A, E>, never, R>
    | ((cache: CacheContext<K, A, E>) => Effect.Effect<Hooks<K, A, E>, never, R>)
}

/**
 * A combinator for `.pipe`, and an argument for `layer`. It needs the services `R`, fits pipelines whose values are a
 * `Value`, and gives them keys of type `Key`.
 */
export interface Strategy<out R = never, in Value = unknown, out Key = never> {
  <K, A extends Value, E, R0, RGet = never>(
    self: internal.Pipeline<K, A, E, R0, RGet> & internal.Accepts<Key>,
  ): internal.Pipeline<K, A, E, R0 | R, RGet>
  readonly "~definition": { readonly _R: Types.Covariant<R> }
}

/** The `order` of each built-in strategy, for a strategy that must act between two of them. */
export const Order = {
  fallback: 100,
  earlyRefresh: 150,
  audit: 175,
  localTier: 200,
  logicalExpiry: 300,
  bloom: 400,
  distributedMutex: 500,
  bulkhead: 600,
  circuitBreaker: 700,
  jitter: 800,
  nullSentinel: 900,
} as const

/**
 * Inside a lookup or a `load` hook, has the value returned but not stored, nor anything that is made from it. Elsewhere it
 * does nothing.
 *
 * @example
 * ```ts
 * import { Strategy } from "@seawall/core"
 * import { Effect } from "effect"
 *
 * export const orNone = <A, E>(ratings: Effect.Effect<Array<A>, E>) =>
 *   Effect.catch(ratings, () => Effect.as(Strategy.keepOutOfStore, []))
 * ```
 */
export const keepOutOfStore: Effect.Effect<void> = Effect.withFiberSucceed((fiber) => {
  const load = attributeToLoad(fiber)
  load?.keepOutOfStore("keptOut")
  // It may have no tags for what it has read.
  load?.ground().followAll()
})

/**
 * Run this where a lookup may have changed data whose keys or tags another fiber invalidates. That lookup's later gets
 * are then given no unstored value from before the invalidation. Elsewhere it does nothing.
 */
export const expectChange: Effect.Effect<void> = Effect.withFiberSucceed(beforeChange)

/**
 * The loads whose values will rest on what is read here: one in a lookup, even behind a Promise, several in a
 * `Tags.resolver`, and none in `Tags.untracked`.
 */
export const currentLoads: Effect.Effect<ReadonlyArray<Load>> = Effect.withFiberSucceed(
  (fiber) => attributeToLoad(fiber)?.served() ?? [],
)

/**
 * The load that set off the running code, even behind a Promise or in `Tags.untracked`. It may have ended. Provide it as
 * `CurrentLoad` to act for it later.
 */
export const enclosingLoad: Effect.Effect<Load | undefined> = Effect.withFiberSucceed(loadAround)

const boundsOf = (name: string, bounds: Bounds): StrategyDescription["bounds"] => {
  const label = `Strategy "${name}": bounds`
  if (typeof bounds !== "object" || bounds === null) Options.refuse(label, "an object of durations", bounds)
  for (const field of Object.keys(bounds)) Options.oneOf(`${label}: each field`, field, ["delay", "longerLife", "lag"])
  const millis = (field: keyof Bounds) => Options.duration(`${label}.${field}`, bounds[field] ?? 0)
  return { delayMs: millis("delay"), longerLifeMs: millis("longerLife"), lagMs: millis("lag") }
}

const erase = <K, A, E, R>({
  name,
  order = 0,
  options = {},
  bounds,
  hooks,
}: Definition<K, A, E, R>): internal.AnyDefinition => ({
  name: Options.name("Strategy: name", name),
  order: Number.isFinite(order) ? order : Options.refuse(`Strategy "${name}": order`, "a number", order),
  options,
  bounds: bounds === undefined ? undefined : boundsOf(name, bounds),
  hooks: (Effect.isEffect(hooks)
    ? () => hooks
    : typeof hooks === "function"
      ? hooks
      : Options.refuse(
          `Strategy "${name}": hooks`,
          "an Effect, or a function that returns one",
          hooks,
        )) as internal.AnyDefinition["hooks"],
})

const append = <K, A, E, R, RGet, E2, R2>(
  self: internal.Pipeline<K, A, E, R, RGet>,
  definition: internal.AnyDefinition,
) => {
  const spec = internal.specOf(self)
  return internal.fromSpec<K, A, E2, R2, RGet>({ ...spec, strategies: [...spec.strategies, definition] })
}

/**
 * Makes a strategy for any pipeline.
 *
 * @example
 * ```ts
 * import { Strategy } from "@seawall/core"
 * import { Effect } from "effect"
 *
 * export const withRetry = Strategy.make({
 *   name: "retry",
 *   hooks: Effect.succeed({ load: (next) => (key) => Effect.retry(next(key), { times: 2 }) }),
 * })
 * ```
 */
export const make = <R = never>(
  definition: Definition<AnyKey, AnyValue, AnyError, R>,
): Strategy<Exclude<R, Scope.Scope>> => makeFor<unknown>()(definition)

/**
 * Makes a strategy that compiles only on pipelines whose values are a `Value` and that accept a `Key`. Its hooks may
 * read values as a `Value`, and pass keys of their own. A Layer checks neither, so it should then look at the context.
 *
 * @example
 * ```ts
 * import { Strategy } from "@seawall/core"
 * import { Effect, Option } from "effect"
 *
 * export const withMissingLogged = Strategy.makeFor<Option.Option<unknown>>()({
 *   name: "missingLogged",
 *   hooks: Effect.succeed({
 *     get: (next) => (key) => Effect.tap(next(key), (value) => (Option.isNone(value) ? Effect.log(key) : Effect.void)),
 *   }),
 * })
 * ```
 */
export const makeFor =
  <Value, Key = never>() =>
  <R = never>(
    definition: Definition<AnyKey | Key, AnyValue & Value, AnyError, R>,
  ): Strategy<Exclude<R, Scope.Scope>, Value, Key> => {
    const erased = erase(definition)
    const combinator = (self: internal.Pipeline<unknown, unknown>) => append(self, erased)
    return Object.assign(combinator, { "~definition": erased }) as unknown as Strategy<never, Value, Key>
  }

/**
 * Adds a strategy that knows one pipeline's exact types, and that may add errors `E2` to it.
 *
 * @example
 * ```ts
 * import { type Pipeline, Strategy } from "@seawall/core"
 * import { Effect } from "effect"
 *
 * export const withoutNegatives = <A, E, R>(self: Pipeline.Pipeline<number, A, E, R>) =>
 *   Strategy.add<number, A, E, R, "Negative">(self, {
 *     name: "withoutNegatives",
 *     hooks: Effect.succeed({ get: (next) => (key) => (key < 0 ? Effect.fail("Negative" as const) : next(key)) }),
 *   })
 * ```
 */
export const add = <K, A, E, R, E2 = never, R2 = never, RGet = never>(
  self: internal.Pipeline<K, A, E, R, RGet>,
  definition: Definition<NoInfer<K>, NoInfer<A>, NoInfer<E | E2>, R2>,
): internal.Pipeline<K, A, E | E2, R | Exclude<R2, Scope.Scope>, RGet> => append(self, erase(definition))

/** What `layer` takes: any strategy. */
export type Any = Pick<Strategy<unknown>, "~definition">

/** The services that a strategy needs. */
export type Services<S extends Any> = S extends { readonly "~definition": { readonly _R: Types.Covariant<infer R> } }
  ? R
  : never

/**
 * Applies the strategies to every pipeline that is built under this Layer. Several such Layers add up.
 *
 * @example
 * ```ts
 * import { CacheStore, Strategy, withDistributedMutex, withJitter } from "@seawall/core"
 * import { Layer } from "effect"
 *
 * declare const Caches: Layer.Layer<never, never, CacheStore>
 *
 * export const CachesLive = Caches.pipe(Layer.provide(Strategy.layer(withJitter(), withDistributedMutex())))
 * ```
 */
export const layer = <const Strategies extends ReadonlyArray<Any>>(
  ...strategies: Strategies
): Layer.Layer<never, never, Services<Strategies[number]>> =>
  Layer.effectContext(
    Effect.map(Effect.context<never>(), (context) => {
      const services = Context.omit(Scope.Scope)(detached(context))
      const entries = strategies.map((strategy): [string, internal.AnyDefinition] => {
        const definition = strategy["~definition"] as unknown as internal.AnyDefinition
        const hooks: typeof definition.hooks = (cache) => Effect.provideContext(definition.hooks(cache), services)
        return [internal.LAYER_KEY_PREFIX + definition.name, { ...definition, hooks }]
      })
      return Context.makeUnsafe(new Map(entries))
    }),
  )
