/** A cursor means nothing on another server, or on one that has gone back in time. */
import { rmSync } from "node:fs"
import { join } from "node:path"
import { PgClient } from "@effect/sql-pg"
import { startPostgres, startProxy, startReplica } from "@seawall/servers"
import { Effect, Redacted } from "effect"
import { expect, it } from "vitest"
import { Postgres } from "../src/index.ts"
import {
  as,
  clientOf,
  dump,
  eventually,
  feed,
  helpers,
  ITEMS,
  installAndLeave,
  installAndObserve,
  items,
  observe,
  onPostgres,
  range,
  refusal,
  scenario,
} from "./support.ts"

const connectTo = ({ host, port }, database = "postgres") =>
  clientOf(PgClient.layer({ url: Redacted.make(`postgres://postgres@${host}:${port}/${database}`) }))

const arrives = (seen, id) => eventually(seen.ids, (ids) => expect(ids).toContain(id))

onPostgres(
  "after a dump and a restore into another cluster, all is swept and the next change arrives",
  function* (given) {
    const { server, database, run, psql, drained } = given
    yield* run(ITEMS)
    const proxy = yield* startProxy(server)
    const seen = yield* as(yield* connectTo(proxy, database))(installAndObserve(items))
    // The new cluster's transaction ids will be lower than those in the cursor and the outbox.
    yield* Effect.andThen(
      psql(
        range(1, 500)
          .map((id) => `INSERT INTO items VALUES (${id});`)
          .join("\n"),
      ),
      drained,
    )
    const other = yield* startPostgres
    yield* other.psql(`CREATE DATABASE ${database};\n\\connect ${database}\n${yield* dump(server, database)}`)
    yield* Effect.all([proxy.retarget(other), proxy.cut(), seen.swept((sweeps) => sweeps > 0)])
    const there = helpers(yield* connectTo(other, database))
    yield* Effect.andThen(there.run("INSERT INTO items VALUES (501)"), arrives(seen, 501))
    yield* eventually(
      there.values(`SELECT count(*)::int FROM ${feed.outbox} WHERE (new_row -> 'id')::int <= 500`),
      ([left]) => expect(left).toBe(0),
    )
  },
)

onPostgres("a restore is noticed by a watcher that starts after it", function* ({ server, database, run }) {
  yield* Effect.andThen(run(ITEMS), installAndLeave(items))
  yield* server.psql(`CREATE DATABASE restored;\n\\connect restored\n${yield* dump(server, database)}`)
  const sql = yield* connectTo(server, "restored")
  const seen = yield* as(sql)(observe(items))
  yield* Effect.all([seen.swept(1), sql`INSERT INTO items VALUES (1)`, arrives(seen, 1)])
})

onPostgres("in a restore that left the feed's tables out, writes go on and watch says what to run", function* (given) {
  const { server, database, run } = given
  yield* Effect.andThen(run(ITEMS), installAndLeave(items))
  yield* server.psql(
    `CREATE DATABASE partial;\n\\connect partial\n${yield* dump(server, database, "-T", "*.seawall_*")}`,
  )
  const sql = yield* connectTo(server, "partial")
  yield* sql`INSERT INTO items VALUES (1)`
  expect(yield* refusal(as(sql)(observe(items)))).toContain("Run Postgres.install")
  const seen = yield* as(sql)(Effect.andThen(Postgres.install(items), observe(items)))
  yield* Effect.all([seen.swept(1), sql`INSERT INTO items VALUES (2)`, arrives(seen, 2)])
})

const behindProxy = Effect.gen(function* () {
  const primary = yield* startPostgres
  const proxy = yield* startProxy(primary)
  return { primary, proxy, sql: yield* connectTo(proxy) }
})

scenario(it.concurrent, "a standby is refused, and its promotion causes a sweep", behindProxy, function* (given) {
  const { primary, proxy, run } = given
  yield* Effect.andThen(run(ITEMS), installAndLeave(items))
  const replica = yield* startReplica(primary, 0)
  expect(yield* refusal(as(yield* connectTo(replica))(observe(items)))).toContain("this server is a standby")
  yield* Effect.all([primary.kill, replica.psql("SELECT pg_promote()"), proxy.retarget(replica), proxy.cut()])
  const seen = yield* as(yield* connectTo(replica))(observe(items))
  yield* Effect.all([seen.swept(1), replica.psql("INSERT INTO items VALUES (1)"), arrives(seen, 1)])
})

scenario(
  it.concurrent,
  "a server that is put back from a copy of its files causes a sweep",
  behindProxy,
  function* (given) {
    const { primary, proxy, run } = given
    yield* run(ITEMS)
    const seen = yield* installAndObserve(items)
    // Without this file the copy starts as after a crash, on the same timeline.
    const copy = yield* startReplica(primary, 0)
    const signal = join(yield* copy.psql("SHOW data_directory"), "standby.signal")
    yield* Effect.all([copy.kill, Effect.sync(() => rmSync(signal)), copy.restart])
    yield* primary.psql(
      range(1, 100)
        .map((id) => `INSERT INTO items VALUES (${id});`)
        .join("\n"),
    )
    yield* Effect.all([arrives(seen, 100), proxy.retarget(copy), proxy.cut(), seen.swept((sweeps) => sweeps > 0)])
    yield* Effect.andThen(copy.psql("INSERT INTO items VALUES (101)"), arrives(seen, 101))
  },
)
