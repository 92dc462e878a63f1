import { Duration, Effect, type Scope } from "effect"
import { UserError } from "../cli.ts"
import type { CacheSetup, Node, Side } from "./protocol.ts"
import type { CountedSource } from "./source.ts"
import type { Watcher } from "./watcher.ts"

/** What one side's run of a scene came to. */
export interface Counts {
  readonly requests: number
  readonly queries: number
  /** Reads that began after a write had finished, and got another price than it wrote. */
  readonly staleReads: number
  /** The queries that each wave caused. */
  readonly queriesByWave: ReadonlyArray<number>
  /** How long after a plain UPDATE the watcher had passed it on, where there was one. */
  readonly lagMs: number | undefined
}

/** What a scene can do. It is not told which side it is running on. */
export interface Stage {
  /** Makes every node use the scene's cache, with this ttl for what it stores from now on. */
  readonly useTtl: (ttlMs: number) => Effect.Effect<void, UserError>
  /**
   * Deals the requests out to the nodes in turn, and waits for their answers. They are simultaneous: the database
   * answers none until all have begun, so the counts do not depend on which process runs first.
   */
  readonly wave: (ids: ReadonlyArray<number>) => Effect.Effect<void, UserError>
  /** A wave of products that each need a query. `meanwhile` runs once all rows are read and before any is answered. */
  readonly slowWave: (
    ids: ReadonlyArray<number>,
    meanwhile: Effect.Effect<unknown, UserError>,
  ) => Effect.Effect<void, UserError>
  /** Gives a product a price that it has not had before. */
  readonly changePrice: (id: number) => Effect.Effect<void, UserError>
  /** Does that for many in one UPDATE, which passes through no cache. Where there is a watcher, it waits for that. */
  readonly changePricesInSql: (ids: ReadonlyArray<number>) => Effect.Effect<void, UserError>
  /** Forgets the counts so far, which were the scene's set-up. */
  readonly startCounting: Effect.Effect<void>
}

/** Traffic that shows one thing. */
export interface Scene {
  readonly name: string
  readonly story: ReadonlyArray<string>
  readonly strategies: CacheSetup["strategies"]
  /** What the caches hold. Products by default. */
  readonly holds?: CacheSetup["holds"]
  /** Whether Seawall's side watches the table. */
  readonly watched?: boolean
  /** How many requests are counted, for the progress line. */
  readonly requests: number
  /** Whether the point is when the queries come, and not how many. */
  readonly overTime?: boolean
  readonly play: (stage: Stage) => Effect.Effect<void, UserError>
}

/** The nodes and their database. */
export interface Cast {
  readonly nodes: ReadonlyArray<Node>
  readonly source: CountedSource
  readonly watch: (cache: string) => Effect.Effect<Watcher, UserError, Scope.Scope>
}

const HOUR_MS = 3_600_000

const stuck = Effect.fail(new UserError({ message: "The nodes did not answer within a minute." }))
const orStuck = <A>(effect: Effect.Effect<A, UserError>) =>
  Effect.timeoutOrElse(effect, { duration: "1 minute", orElse: () => stuck })

/** Plays a scene on one side, and counts from outside: at the database, and in the answers. */
export const play = Effect.fnUntraced(function* (
  { nodes, source, watch }: Cast,
  scene: Scene,
  side: Side,
  onProgress: (requests: number) => void,
): Effect.fn.Return<Counts, UserError, Scope.Scope> {
  const { name, strategies, holds = "products" } = scene
  const watcher = scene.watched && side === "seawall" ? yield* watch(name) : undefined
  const onEvery = <A>(f: (node: Node, index: number) => Effect.Effect<A, UserError>) =>
    Effect.forEach(nodes, f, { concurrency: "unbounded" })
  const fresh = () => ({ requests: 0, staleReads: 0, queriesBefore: source.queries(), byWave: new Array<number>() })
  let tally = fresh()
  let lagMs: number | undefined
  const written = new Map<number, number>()

  const wave = Effect.fnUntraced(function* (ids: ReadonlyArray<number>, meanwhile: Effect.Effect<unknown, UserError>) {
    const before = source.queries()
    const expected = ids.map((id) => written.get(id))
    const begin = onEvery((node, n) => node.begin(ids.filter((_, i) => i % nodes.length === n)))
    yield* source.slowDuring(Effect.andThen(begin, meanwhile))
    const prices = yield* onEvery((node) => node.finish())
    expected.forEach((price, i) => {
      if (price !== undefined && price !== prices[i % nodes.length]?.[Math.floor(i / nodes.length)]) tally.staleReads++
    })
    tally.requests += prices.flat().length
    tally.byWave.push(source.queries() - before)
    onProgress(tally.requests)
  }, orStuck)

  const stage: Stage = {
    useTtl: (ttlMs) => orStuck(Effect.asVoid(onEvery((node) => node.open({ side, name, holds, ttlMs, strategies })))),
    wave: (ids) => wave(ids, Effect.void),
    slowWave: (ids, meanwhile) =>
      Effect.suspend(() => wave(ids, Effect.andThen(source.untilQueries(source.queries() + ids.length), meanwhile))),
    changePrice: Effect.fnUntraced(function* (id) {
      const priceCents = source.newPrice()
      yield* nodes[id % nodes.length]!.setPrice({ id, priceCents })
      written.set(id, priceCents)
    }),
    changePricesInSql: Effect.fnUntraced(function* (ids) {
      const priceCents = source.newPrice()
      yield* source.setPrices(ids, priceCents)
      for (const id of ids) written.set(id, priceCents)
      if (watcher !== undefined) lagMs = Duration.toMillis((yield* Effect.timed(watcher.untilSeen(ids)))[0])
    }, orStuck),
    startCounting: Effect.sync(() => {
      tally = fresh()
    }),
  }

  yield* stage.useTtl(HOUR_MS)
  yield* scene.play(stage)
  const { requests, staleReads, queriesBefore, byWave } = tally
  return { requests, staleReads, queries: source.queries() - queriesBefore, queriesByWave: byWave, lagMs }
})
