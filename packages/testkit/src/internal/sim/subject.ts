import { type Cache, CacheStore, CacheWriter, Options, Pipeline, type Store } from "@seawall/core"
import * as Context from "effect/Context"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { CacheName, Scenario } from "../../Scenario.ts"
import { type Key, type Keys, type KeyType, type Naming, namings } from "./keys.ts"
import { tagsOf, type Value } from "./values.ts"
import { fallbackSpy, isSpy, missSpy } from "./tiers.ts"

/** The error of a simulated lookup or mutation that fails. */
export class DatabaseError extends Data.TaggedError("DatabaseError") {}

/** The pipeline that the simulator starts from. Its values name a row and its version, as in `x@3`. */
export type Base<K = string> = Pipeline.Pipeline<K, Option.Option<string>, DatabaseError>

/** What a strategy may need of the simulated database. */
export interface Database<K = string> {
  /** Every key that has a row, for `withBloom`. */
  readonly keys: Stream.Stream<K>
}

/** The cache to simulate. Each function is called whenever a node starts, so nodes share nothing that it makes. */
export interface Subject<R = never, T extends KeyType = "string"> {
  /** Adds the strategies to test, to each of the node's caches. */
  readonly pipeline?:
    | ((
        base: Base<Keys[T]>,
        database: Database<Keys[T]>,
      ) => Pipeline.Pipeline<Keys[T], Option.Option<string>, unknown, R>)
    | undefined
  /** A Layer under which each cache is built, such as `Strategy.layer(…)`. */
  readonly layer?: ((database: Database<Keys[T]>) => Layer.Layer<never, never, R>) | undefined
  /** Wraps a node's client of the store. */
  readonly store?: ((store: Store.Service) => Store.Service) | undefined
  /** The ttl of the base. 10 seconds by default. */
  readonly ttl?: Options.DurationInput | undefined
  /** The type of the base's keys. `"string"` by default. */
  readonly key?: T | undefined
  /** As in `Pipeline.make`. With `"lookup"`, a lookup fails if the caller whose services it has gives up. */
  readonly requireServicesAt?: Pipeline.ServicesAt | undefined
  /** Gives the base a `lookupMany` in place of its `lookup`. */
  readonly batched?: boolean | undefined
}

/** The name of each cache on the store. */
export const NAMESPACES: Readonly<Record<CacheName, string>> = { first: "simulated", second: "simulated-second" }

export const LOAD_TIMEOUT_MS = 30_000
export const versionOf = (upgraded: boolean): string => (upgraded ? "1.1" : "1")

/** What one cache of one node is made from. */
export interface Blueprint {
  readonly name: CacheName
  readonly scenario: Scenario
  readonly upgraded: boolean
  readonly withWriter: boolean
  readonly lookup: (keys: ReadonlyArray<string>) => Effect.Effect<ReadonlyArray<Value>, DatabaseError>
  readonly scan: Effect.Effect<ReadonlyArray<string>>
}

/** One cache of one node. `writer` is the cache itself unless a separate one was asked for. */
export interface Built {
  readonly cache: Cache<Key, Value, unknown>
  readonly writer: CacheWriter.CacheWriter<Key>
  readonly idOf: (key: string) => string
}

/** A subject with its options checked, and with the services that it needs. */
export interface Prepared {
  readonly ttlMs: number
  readonly naming: Naming
  readonly sponsored: boolean
  readonly batched: boolean
  readonly services: Context.Context<never>
  readonly wrapStore: (store: Store.Service) => Store.Service
  readonly build: (blueprint: Blueprint, store: Store.Service) => Effect.Effect<Built, never, Scope.Scope>
}

const value = Schema.Option(Schema.String)

export const prepare = <R, T extends KeyType>(given: Subject<R, T>): Effect.Effect<Prepared, never, R> =>
  Effect.map(Effect.context<R>(), (services) => {
    const subject = given as unknown as Subject<never, KeyType>
    const ttlMs = Options.duration("Laws: ttl", subject.ttl ?? "10 seconds")
    const naming =
      namings[Options.oneOf("Laws: key", subject.key ?? "string", ["string", "number", "struct", "address"])]
    const { schema: key, keyOf, nameOf } = naming
    const requireServicesAt = subject.requireServicesAt ?? "construction"
    Options.oneOf("Laws: requireServicesAt", requireServicesAt, ["construction", "lookup"])
    const batched = subject.batched === true
    if (batched) Options.oneOf("Laws: requireServicesAt, with batched,", requireServicesAt, ["construction"])

    const build = Effect.fnUntraced(function* (blueprint: Blueprint, store: Store.Service) {
      const { scenario } = blueprint
      const name = NAMESPACES[blueprint.name]
      const { holdMs: holdFor } = scenario
      const common = {
        name,
        key,
        value,
        version: versionOf(blueprint.upgraded),
        ttl: scenario.ttlIsDeadline ? () => ttlMs : ttlMs,
        loadTimeout: scenario.loadTimeoutMs ?? LOAD_TIMEOUT_MS,
        holdFor,
        tags: scenario.tagsFunction ? tagsOf : undefined,
      }
      const lookup = (key: Key) => Effect.map(blueprint.lookup([nameOf(key)]), ([value]) => value!)
      // As a query does, it leaves out the keys that have no row, and keeps to no order.
      const lookupMany = (keys: ReadonlyArray<Key>) =>
        Effect.map(blueprint.lookup(keys.map(nameOf)), (values) =>
          values.flatMap((value, index) => (Option.isSome(value) ? [[keys[index]!, value] as const] : [])).reverse(),
        )
      const base: Base<Key> = batched
        ? Pipeline.make({ ...common, lookupMany })
        : Pipeline.make({ ...common, requireServicesAt, lookup })
      const database = { keys: Stream.fromIterableEffect(Effect.map(blueprint.scan, (names) => names.map(keyOf))) }
      let idOf!: (key: never) => string
      const own = missSpy(nameOf, (found) => (idOf = found))(subject.pipeline?.(base, database) ?? base)
      const degrades = Pipeline.describe(own).some(({ name }) => name === "fallback")
      const layered = subject.layer ? yield* Layer.build(Layer.fresh(subject.layer(database))) : Context.empty()
      const provide = Effect.provideContext(Context.add(layered, CacheStore, store))
      const cache = yield* provide(Pipeline.build(degrades ? fallbackSpy(nameOf)(own) : own))
      return {
        cache: { ...cache, strategies: cache.strategies.filter((strategy) => !isSpy(strategy)) },
        writer: blueprint.withWriter ? yield* provide(CacheWriter.make({ name, key, holdFor })) : cache,
        idOf: (name: string) => idOf(keyOf(name) as never),
      }
    })
    return {
      ttlMs,
      naming,
      sponsored: requireServicesAt === "lookup",
      batched,
      services: services as Context.Context<never>,
      wrapStore: subject.store ?? ((store) => store),
      build,
    }
  })
