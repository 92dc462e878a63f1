/** Random writers, and two consumers of two processes each, which stall, fail, freeze and die. The seed decides what is done, though not its timing. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { startRedis } from "@seawall/servers"
import { Context, Effect, Random } from "effect"
import { expect } from "vitest"
import { Postgres } from "../src/index.ts"
import { program, startChild } from "./children.ts"
import { eventually, feed, ITEMS, items, range } from "./support.ts"

const VERSIONS = ["one", "two"]
const WRITERS = 4
const together = { concurrency: "unbounded" }

/** Gives, for each consumer, the committed ids that it missed, the ids that it got which were rolled back, and its sweeps. */
export const seededRun = Effect.fnUntraced(function* (given, { seed, transactions, faults, plant = (text) => text }) {
  const { server, database, run, connect, values } = given
  const dir = yield* Effect.acquireRelease(
    Effect.sync(() => mkdtempSync(join(tmpdir(), "seawall-feed-"))),
    (path) => Effect.sync(() => rmSync(path, { recursive: true })),
  )
  const path = join(dir, "worker.mjs")
  writeFileSync(path, plant(readFileSync(program("worker"), "utf8")))
  yield* Effect.andThen(run(ITEMS), Postgres.install(items))
  const [redis, sql] = [yield* startRedis(), yield* connect({ maxConnections: WRITERS + 1 })]
  const postgres = server.url.replace(/postgres$/, database)
  const start = (version) => startChild(path, { postgres, redis: redis.url, version, ledger: join(dir, version) })
  const noBatches = eventually(values(`SELECT lane FROM ${feed.batches}`), (lanes) => expect(lanes).toEqual([]), 40_000)
  const workers = yield* Effect.forEach([...VERSIONS, ...VERSIONS], start)
  yield* Effect.andThen(
    eventually(given.consumers, (count) => expect(count).toBe(2)),
    noBatches,
  )
  for (const version of VERSIONS) writeFileSync(join(dir, version), "")

  let last = 0
  const insert = (count) =>
    Effect.suspend(() => sql.unsafe(`INSERT INTO items SELECT generate_series(${last + 1}, ${(last += count)})`))
  const rolledBack = (effect) => Effect.ignore(sql.withTransaction(Effect.andThen(effect, Effect.fail("no"))))
  const write = Effect.gen(function* () {
    const pause = Effect.sleep(yield* Random.nextIntBetween(0, 300))
    const some = insert(yield* Random.nextIntBetween(1, 20))
    yield* yield* Random.choice([
      insert(1),
      some,
      sql.withTransaction(Effect.all([insert(1), pause, some])),
      sql.withTransaction(Effect.all([rolledBack(some), insert(1), pause])),
      rolledBack(Effect.andThen(some, pause)),
    ])
  })
  const writer = (index) =>
    Random.withSeed(Effect.replicateEffect(write, transactions / WRITERS), `${seed} writer ${index}`)
  const fault = Effect.gen(function* () {
    const index = yield* Random.nextIntBetween(0, 3)
    const kind = yield* Random.choice(["stall", "fail", "die", "kill", "freeze"])
    const pause = Effect.sleep(yield* Random.nextIntBetween(50, 600))
    const worker = workers[index]
    if (kind === "freeze") return yield* Effect.all([worker.signal("SIGSTOP"), pause, worker.signal("SIGCONT")])
    yield* Effect.andThen(kind === "kill" ? Effect.void : Effect.ignore(worker.call("next", kind)), pause)
    if (kind === "kill" || kind === "die")
      workers[index] = yield* Effect.andThen(worker.kill, start(VERSIONS[index % 2]))
  })

  // One transaction stays open all along.
  yield* sql.withTransaction(
    Effect.gen(function* () {
      const outside = Effect.updateContext((context) => Context.omit(sql.transactionService)(context))
      yield* insert(1)
      const trouble = Random.withSeed(Effect.replicateEffect(fault, faults), `${seed} faults`)
      yield* outside(Effect.all([trouble, ...range(1, WRITERS).map(writer)], together))
    }),
  )
  // A last row moves each cursor past all that came before it, whether that was found or not.
  yield* Effect.andThen(insert(1), given.drained)
  const committed = new Set(yield* values("SELECT id::text FROM items"))
  return VERSIONS.map((version) => {
    const got = new Set(readFileSync(join(dir, version), "utf8").split("\n").slice(0, -1))
    const swept = got.delete("sweep")
    return {
      missed: [...committed].filter((id) => !got.has(id)),
      invented: [...got].filter((id) => !committed.has(id)),
      swept,
    }
  })
})

export const FLAWLESS = VERSIONS.map(() => ({ missed: [], invented: [], swept: false }))
