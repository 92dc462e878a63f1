import type * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import * as Pipeable from "effect/Pipeable"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type * as Types from "effect/Types"
import type { StrategyDescription } from "../Cache.ts"
import type { CacheContext, Hooks } from "../Hooks.ts"

export const TypeId = "~@seawall/core/Pipeline"

/** An immutable description of a cache from keys `K` to values `A`, whose lookup fails with `E`. Building it needs `R`, and reading it `RGet`. */
export interface Pipeline<in out K, in out A, out E = never, out R = never, out RGet = never>
  extends Pipeable.Pipeable,
    Accepts<K> {
  readonly [TypeId]: {
    readonly _K: Types.Invariant<K>
    readonly _A: Types.Invariant<A>
    readonly _E: Types.Covariant<E>
    readonly _R: Types.Covariant<R>
    readonly _RGet: Types.Covariant<RGet>
  }
  readonly name: string
}

/** A pipeline to which these keys may be given. */
export interface Accepts<in K> {
  readonly "~accepts": (key: K) => void
}

/** A strategy with its types erased. */
export interface AnyDefinition extends StrategyDescription {
  readonly order: number
  readonly hooks: (
    cache: CacheContext<unknown, unknown, unknown>,
  ) => Effect.Effect<Hooks<unknown, unknown, unknown>, never, Scope.Scope>
}

export type Lookup = (key: unknown) => Effect.Effect<unknown, unknown, Scope.Scope>
export type LookupMany = (
  keys: ReadonlyArray<unknown>,
) => Effect.Effect<Iterable<readonly [unknown, unknown]>, unknown, Scope.Scope>

/** What a pipeline holds, with its types erased. The public constructors have checked that the parts fit. */
export interface Spec {
  readonly name: string
  readonly key: Schema.Codec<unknown, unknown>
  readonly value: Schema.Codec<unknown, unknown>
  readonly version: string
  readonly ttlMs: number | ((value: unknown, key: unknown) => number)
  readonly tags: ((value: unknown, key: unknown) => Iterable<string>) | undefined
  readonly source: { readonly lookup: Lookup } | { readonly lookupMany: LookupMany; readonly maxBatch: number }
  readonly holdMs: number
  /** Whether the lookup takes its services from a caller. */
  readonly sponsored: boolean
  readonly loadTimeoutMs: number
  readonly strategies: ReadonlyArray<AnyDefinition>
}

class PipelineImpl extends Pipeable.Class {
  readonly [TypeId] = TypeId
  readonly name: string
  readonly spec: Spec

  constructor(spec: Spec) {
    super()
    this.name = spec.name
    this.spec = spec
  }
}

export const fromSpec = <K, A, E, R, RGet>(spec: Spec): Pipeline<K, A, E, R, RGet> =>
  Object.freeze(new PipelineImpl(spec)) as unknown as Pipeline<K, A, E, R, RGet>

export const specOf = <K, A, E, R, RGet>(pipeline: Pipeline<K, A, E, R, RGet>): Spec =>
  (pipeline as unknown as PipelineImpl).spec

/** Each strategy Layer has a context key of its own, so that any way of merging them keeps them all. */
export const LAYER_KEY_PREFIX = "@seawall/core/Strategy/"

/** The strategies that Layers have put into a context, by name so that the way they were merged does not matter. */
export const strategiesIn = (context: Context.Context<never>): Array<AnyDefinition> =>
  [...context.mapUnsafe.keys()]
    .filter((key) => key.startsWith(LAYER_KEY_PREFIX))
    .sort()
    .map((key) => context.mapUnsafe.get(key) as AnyDefinition)

/** The strategies from outermost to innermost. Of two with one name, the later stays. */
export const arrange = (strategies: ReadonlyArray<AnyDefinition>): Array<AnyDefinition> =>
  strategies
    .filter((strategy, index) => strategies.findLastIndex(({ name }) => name === strategy.name) === index)
    .sort((a, b) => a.order - b.order)

export const describe = (strategies: ReadonlyArray<AnyDefinition>): Array<StrategyDescription> =>
  strategies.map(({ name, options, bounds }) => (bounds ? { name, options, bounds } : { name, options }))
