import { type Cache, CacheStore, Options, Pipeline, type Store, Strategy } from "@seawall/core"
import { Context, Data, type Duration, Effect, Layer, Option, Schema, type Scope, Stream } from "effect"
import type { Answer } from "../../History.ts"

/** The error of a simulated lookup or mutation that fails. */
export class DatabaseError extends Data.TaggedError("DatabaseError") {}

/** The pipeline that the simulator starts from. Its values name a row and its version, as in `x@3`. */
export type Base = Pipeline.Pipeline<string, Option.Option<string>, DatabaseError>

/** What a strategy may need of the simulated database. */
export interface Database {
  /** Every key that has a row, for `withBloom`. */
  readonly keys: Stream.Stream<string>
}

/** The cache to simulate. Each function is called whenever a node starts, so nodes share nothing that it makes. */
export interface Subject<R = never> {
  /** Adds the strategies to test. */
  readonly pipeline?:
    | ((base: Base, database: Database) => Pipeline.Pipeline<string, Option.Option<string>, unknown, R>)
    | undefined
  /** A Layer under which the cache is built, such as `Strategy.layer(…)`. */
  readonly layer?: ((database: Database) => Layer.Layer<never, never, R>) | undefined
  /** Wraps a node's client of the store. */
  readonly store?: ((store: Store.Service) => Store.Service) | undefined
  /** The ttl of the base. 10 seconds by default. */
  readonly ttl?: Duration.Input | undefined
}

export type SimulatedCache = Cache<string, Option.Option<string>, unknown>

/** The database as one node sees it. */
export class Client extends Context.Service<
  Client,
  {
    readonly lookup: (key: string) => Effect.Effect<Option.Option<string>, DatabaseError>
    readonly scan: Effect.Effect<ReadonlyArray<string>>
  }
>()("@seawall/testkit/Client") {}

/** The keys of one call whose read failed underneath a fallback. */
export const Degraded: Context.Reference<Set<string> | undefined> = Context.Reference<Set<string> | undefined>(
  "@seawall/testkit/Degraded",
  { defaultValue: () => undefined },
)

export const LOAD_TIMEOUT_MS = 30_000
const WITNESS = "@seawall/testkit/witness"

export const valueOf = (key: string, version: number | undefined): Option.Option<string> =>
  version === undefined ? Option.none() : Option.some(`${key}@${version}`)

export const answerOf = (key: string, value: Option.Option<string>): Answer => {
  if (Option.isNone(value)) return "absent"
  const version = Number(value.value.slice(key.length + 1))
  return value.value === `${key}@${version}` ? version : "unknown"
}

/** A fallback may answer anything, so only a hook just inside it can tell its answers from the cache's. */
const withWitness = Strategy.make({
  name: WITNESS,
  order: Strategy.Order.fallback + 0.5,
  hooks: Effect.succeed({
    get: (next) => (key) => Effect.tapError(next(key), () => Effect.map(Degraded, (keys) => keys?.add(`${key}`))),
  }),
})

/** A subject with its options checked, and with the services that it needs. */
export interface Prepared {
  readonly ttlMs: number
  readonly services: Context.Context<never>
  readonly build: (store: Store.Service) => Effect.Effect<SimulatedCache, never, Client | Scope.Scope>
}

export const prepare = <R>(subject: Subject<R>): Effect.Effect<Prepared, never, R> =>
  Effect.map(Effect.context<R>(), (services) => {
    const ttlMs = Options.duration("Laws: ttl", subject.ttl ?? "10 seconds")
    // Every node provides `Client`, so a user's strategies need not know of it.
    const base = Pipeline.make({
      name: "simulated",
      value: Schema.Option(Schema.String),
      ttl: ttlMs,
      loadTimeout: LOAD_TIMEOUT_MS,
      lookup: (key) => Client.use((client) => client.lookup(key)),
    }) as Pipeline.Pipeline<string, Option.Option<string>, DatabaseError, Client> as Base

    const build = Effect.fnUntraced(function* (store: Store.Service) {
      const database = { keys: Stream.fromIterableEffect((yield* Client).scan) }
      const own = subject.pipeline?.(base, database) ?? base
      const degrades = Pipeline.describe(own).some(({ name }) => name === "fallback")
      const layered = subject.layer ? yield* Layer.build(Layer.fresh(subject.layer(database))) : Context.empty()
      const cache = yield* Pipeline.build(degrades ? withWitness(own) : own).pipe(
        Effect.provideContext(Context.add(layered, CacheStore, subject.store?.(store) ?? store)),
      )
      return { ...cache, strategies: cache.strategies.filter(({ name }) => name !== WITNESS) }
    })
    return { ttlMs, services: services as Context.Context<never>, build: build as Prepared["build"] }
  })
