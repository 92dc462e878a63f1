/**
 * An _era_ is a stretch in which the schema has stayed the same. The processes of one store agree on it through their row
 * of the consumers, and all tags belong to one. Whoever finds that the schema has changed fires the old era's tag before it
 * begins the next, and holds it for longer than any other process goes on trusting its last look.
 *
 * @module
 */
import { type CacheError, type OpenStores, Time } from "@seawall/core"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import type * as Scope from "effect/Scope"
import * as ScopedRef from "effect/ScopedRef"
import * as Semaphore from "effect/Semaphore"
import { makeAnalyst } from "../analysis/analyst.ts"
import { catalogVersion, readCatalog } from "../analysis/catalog.ts"
import type { Parse } from "../analysis/parser.ts"
import { type Analyst, Refusal } from "../analysis/terms.ts"
import { type Consumer, EVERY_SOURCE } from "../feed/batches.ts"
import type { Connection } from "../feed/connection.ts"
import { heartbeat, isSound, retire } from "../feed/consumers.ts"
import { NOW } from "../feed/ranges.ts"
import { mayUse } from "../sql/install.ts"
import { type Feed, hashOf, lineageOf, reachOf, tablesOf } from "../sql/tables.ts"
import { type Filtered, literal } from "../sql/text.ts"
import { type TrackedTable, trackedTables } from "../sql/tracked.ts"
import type { SqlError } from "../unstable.ts"
import { HELD_MS, type Invalidator } from "./invalidator.ts"
import { type EraTags, tagOfName, tagsOfEra } from "./tags.ts"

const TRUSTED_MS = 0.8 * HELD_MS
/** How long changes are kept for a store after its last process has gone. */
const KEEP_MS = 60_000

const REPLICA = new Refusal(
  "replica",
  "the Layer's client reads a replica, which may lag. Give it a client of the primary.",
)
const NO_FEED = new Refusal(
  "unrecorded_table",
  "the feed's tables are missing, or this role may not use them. Run Postgres.install.",
)
const NO_STORE = new Refusal("behind", "the cache's store has not answered yet. Values are stored once it does.")
const OUTDATED = new Refusal(
  "behind",
  "this process has not yet read the present schema. Values are stored again once it has. If that lasts, see what the Layer logs, and whether the pool is full.",
)

/** Changes cannot be followed at all, so no stored value may be served. */
export class Blind extends Data.TaggedError("Blind")<{ readonly refusal: Refusal }> {}

export interface Era {
  readonly consumer: Consumer
  readonly token: string
  readonly tags: EraTags
  readonly tables: ReadonlyArray<TrackedTable>
  /** The labels of this process's tables whose changes are not all recorded. */
  readonly unrecorded: ReadonlyArray<string>
}

export interface Eras {
  /** Compares the catalog with the era, ends that if need be, and takes up the present one. */
  readonly look: Effect.Effect<void, SqlError | CacheError | Blind>
  readonly current: () => Era | undefined
  /** What a load that begins now is to go by. */
  readonly forLoad: () => { readonly tags: EraTags; readonly analyst: Analyst } | Refusal
}

export interface EraParts {
  readonly feed: Feed
  readonly connection: Connection
  readonly store: OpenStores.OpenStore
  readonly invalidator: Invalidator
  readonly parse: Parse
  /** This process's own `tables`, by their labels. */
  readonly listed: ReadonlyArray<{ readonly label: string; readonly bloom: Filtered | undefined }>
}

/** What a consumer's `shape` has. */
interface Agreed {
  readonly era: string
  readonly schema: string
  /** Each table's version, by its source. */
  readonly versions: Readonly<Record<string, string>>
}

interface Found extends Pick<Agreed, "versions"> {
  readonly joined: boolean
  /** It is null until all that was stored before the consumer joined has been invalidated. */
  readonly agreed: Agreed | null
  readonly tables: ReadonlyArray<TrackedTable>
  readonly catalog: string
  readonly reach: string
  /** When the server last crashed, which may have undone commits that were not synchronous. */
  readonly crashed: string
  /** The pool's role and search path. */
  readonly pool: string
}

const accessQuery = (feed: Feed) => `
  SELECT CASE WHEN pg_is_in_recovery() THEN 'replica' WHEN count(*) = 3 AND NOT bool_or(row_security_active(oid))
    AND ${mayUse(feed, "current_user")} THEN 'usable' ELSE 'unusable' END FROM (${tablesOf(feed)}) ours`

/** One snapshot serves the row and the catalog, so the row is never the newer. */
const findQuery = (feed: Feed, id: string) => `
  WITH mine AS (SELECT shape FROM ${feed.consumers} c WHERE id = ${literal(id)} AND passed IS NOT NULL AND ${isSound(feed)})
  SELECT json_build_object('joined', EXISTS (SELECT FROM mine), 'agreed', (SELECT shape FROM mine),
    'tables', tables, 'versions', versions, 'catalog', ${catalogVersion("found.oids")}, 'reach', ${reachOf(feed)},
    'crashed', (SELECT date_part('epoch', stats_reset)::numeric::text FROM pg_stat_bgwriter),
    'pool', json_build_array(current_user, current_setting('search_path'))::text)::text
  FROM (
    SELECT coalesce(json_agg(tracked ORDER BY source COLLATE "C"), '[]'), coalesce(json_object_agg(source, version), '{}'),
      coalesce(array_agg((tracked ->> 'oid')::oid), '{}')
    FROM (${trackedTables(feed)}) t
  ) found (tables, versions, oids)`

/** While the lock is held, no row is deleted that the new cursor has not passed. */
const join = ({ query, transaction }: Connection, feed: Feed, id: string) =>
  transaction(
    Effect.all([
      query(`SELECT set_config('lock_timeout', '6s', true)`),
      query(`SELECT pg_advisory_xact_lock(${feed.lock})::text`),
      query(retire(feed, "false")),
      query(`DELETE FROM ${feed.consumers} WHERE id = ${literal(id)} AND passed IS NULL`),
      query(`
        INSERT INTO ${feed.consumers} (id, source, uses, lineage, passed, recent, kept, expires_at)
        VALUES (${literal(id)}, ${EVERY_SOURCE}, '{}', ${lineageOf(feed)}, ${NOW}, ${NOW}, ${NOW}, now() + interval '${KEEP_MS} ms')
        ON CONFLICT DO NOTHING`),
    ]),
  )

export const makeEras: (parts: EraParts) => Effect.Effect<Eras, never, Scope.Scope> = Effect.fnUntraced(function* ({
  feed,
  connection,
  store,
  invalidator,
  parse,
  listed,
}: EraParts) {
  const { query, json, transaction, simply } = connection
  const clock = yield* Time.steady
  const oneAtATime = Semaphore.makeUnsafe(1)
  const analysts = yield* ScopedRef.make<{ readonly of: string; readonly analyst: Analyst } | undefined>(
    () => undefined,
  )
  const unfedFilters = yield* ScopedRef.make<void>(() => {})
  let storeToken: string | undefined
  /** `of` names all that its analyst must have been made for. */
  let held: { readonly era: Era; readonly of: string; readonly seenAt: number } | undefined
  let lacking = NO_STORE

  const find = (id: string) =>
    transaction(
      Effect.gen(function* () {
        const seenAt = clock.currentTimeMillisUnsafe()
        const [access] = yield* query(accessQuery(feed))
        if (access !== "usable") return access === "replica" ? REPLICA : NO_FEED
        return { ...(yield* json<Found>(findQuery(feed, id)))[0]!, seenAt }
      }),
    )

  /** Invalidates all that the differences could have altered, and only then notes that they have been seen. */
  const agree = Effect.fnUntraced(function* (id: string, { agreed, tables, versions }: Found, schema: string) {
    const altered = tables.filter(({ source }) => agreed?.versions[source] !== versions[source])
    const goesOn = agreed?.schema === schema
    const sweeps = goesOn ? altered.flatMap(tagsOfEra(feed, agreed.era).ofSweep) : []
    yield* invalidator.fire({
      tags: agreed === null ? [tagOfName(feed)] : sweeps,
      filters: altered.flatMap(({ blooms }) => blooms.map(({ cache }) => [cache, undefined] as const)),
    })
    if (agreed !== null && !goesOn) yield* invalidator.hold(tagsOfEra(feed, agreed.era).all)
    const next: Agreed = { era: goesOn ? agreed.era : crypto.randomUUID(), schema, versions }
    yield* simply(`UPDATE ${feed.consumers} SET shape = ${literal(JSON.stringify(next))}
      WHERE id = ${literal(id)} AND passed IS NOT NULL AND coalesce(shape, 'null') = ${literal(JSON.stringify(agreed))}`)
  })

  /** Its row may have been lost, and then nobody else knows that the era has ended. */
  const leave = Effect.suspend(() => {
    const left = held?.era
    held = undefined
    return left === undefined ? Effect.void : Effect.ignore(invalidator.hold(left.tags.all))
  })

  /** A filter whose table is not being recorded would reject each new row. */
  const enter = (id: string, token: string, tables: ReadonlyArray<TrackedTable>) => {
    const tableOf = (label: string) => tables.find((table) => table.label === label && table.whole)
    const filters = listed.flatMap(({ label, bloom }) =>
      bloom === undefined || tableOf(label)?.blooms.some(Equal.equals(bloom))
        ? []
        : [[bloom.cache, undefined] as const],
    )
    const unrecorded = listed.flatMap(({ label }) => (tableOf(label) ? [] : label))
    const era: Era = { consumer: { id, source: EVERY_SOURCE }, token, tags: tagsOfEra(feed, token), tables, unrecorded }
    return Effect.as(ScopedRef.set(unfedFilters, invalidator.distrust({ tags: [], filters })), era)
  }

  const takeUp = Effect.fnUntraced(function* (id: string, found: Found & { readonly seenAt: number }) {
    const { agreed, tables, pool, seenAt } = found
    const token = agreed!.era
    if (held?.era.token !== token) yield* leave
    const era = held?.era ?? (yield* enter(id, token, tables))
    const of = `${token} ${pool}`
    held = { era, of, seenAt }
    yield* simply(heartbeat(feed, era.consumer, KEEP_MS))
    if (ScopedRef.getUnsafe(analysts)?.of === of) return
    const catalog = yield* transaction(readCatalog(query, tables))
    if (catalog.version !== found.catalog) return
    const own = tables.filter((table) => listed.some(({ label }) => label === table.label))
    yield* ScopedRef.set(
      analysts,
      Effect.map(makeAnalyst(parse, catalog, new Set(own.map(({ source }) => source))), (analyst) => ({ of, analyst })),
    )
  })

  const goBlind = (refusal: Refusal) => {
    lacking = refusal
    return Effect.andThen(leave, Effect.fail(new Blind({ refusal })))
  }

  const look = Effect.gen(function* () {
    if (storeToken === undefined || !store.isDown())
      storeToken = (yield* Effect.orElseSucceed(store.token, () => undefined)) ?? storeToken
    if (storeToken === undefined) return yield* goBlind(NO_STORE)
    const id = hashOf(`tracking ${storeToken}`).slice(0, 32)
    for (;;) {
      const found = yield* find(id)
      if (found instanceof Refusal) return yield* goBlind(found)
      lacking = OUTDATED
      const schema = hashOf(JSON.stringify([found.tables, found.catalog, found.reach, found.crashed]))
      if (!found.joined) yield* join(connection, feed, id)
      else if (found.agreed?.schema === schema && Equal.equals(found.agreed.versions, found.versions)) {
        return yield* takeUp(id, found)
      } else yield* agree(id, found, schema)
    }
  })

  return {
    look: oneAtATime.withPermit(look),
    current: () => held?.era,
    forLoad: () => {
      if (held === undefined) return lacking
      const made = ScopedRef.getUnsafe(analysts)
      const trusted = made?.of === held.of && clock.currentTimeMillisUnsafe() - held.seenAt < TRUSTED_MS
      return trusted ? { tags: held.era.tags, analyst: made.analyst } : OUTDATED
    },
  } satisfies Eras
})
