/**
 * Four processes and `psql` read and write the yardstick's tables, while the processes are killed and Redis restarts. The
 * seed decides what is done, though not its timing. SEAWALL_SEED gives another, and with SEAWALL_SECONDS the faults go on
 * for that long.
 */
import { startRedis } from "@seawall/servers"
import { Effect, Fiber, Random } from "effect"
import { expect, it } from "vitest"
import { createTables, draw, drawKind, WRITES } from "../../../../tools/bench/src/yardstick.ts"
import { program, startChild } from "../children.ts"
import { eventually, newDatabase, range, scenario } from "../support.ts"

const SEED = process.env.SEAWALL_SEED ?? "1"
const SECONDS = Number(process.env.SEAWALL_SECONDS ?? 0)
const PROCESSES = 4
const SHARED_TENANTS = 2
const size = { tenants: SHARED_TENANTS + PROCESSES, products: 10, brands: 2 }
const together = { concurrency: "unbounded" }

const randomOf = (name) =>
  Effect.map(Random.withSeed(Random.Random, `${SEED} ${name}`), (generator) => () => generator.nextDoubleUnsafe())

/** Ten transactions on the shared tenants. Each stays open for a moment, so they commit out of turn, and some roll back. */
const scriptOf = (random) =>
  range(1, 10)
    .map(() => {
      const { text, params } = drawKind(random, WRITES)
      const values = params(draw(random, { ...size, tenants: SHARED_TENANTS }))
      const statement = text.replace(/\$(\d)/g, (_, place) => values[place - 1])
      return `BEGIN; ${statement}; SELECT pg_sleep(${random() / 20}); ${random() < 0.1 ? "ROLLBACK" : "COMMIT"};`
    })
    .join("\n")

const test = (name, steps) =>
  scenario((title, body) => it(title, body, (300 + SECONDS) * 1_000), name, newDatabase, steps)

test("no process misses its own write, and in the end every entry equals the database", function* (given) {
  const { server, database, psql } = given
  const [redis] = yield* Effect.all([startRedis(), psql(createTables(size))], together)
  const [forFaults, forPsql] = yield* Effect.all([randomOf("faults"), randomOf("psql")])
  const settings = {
    postgres: server.url.replace(/postgres$/, database),
    redis: redis.url,
    size,
    sharedTenants: SHARED_TENANTS,
  }
  const totals = { starts: 0, kills: 0, restarts: 0, scripts: 0 }
  const tally = (state) =>
    Object.entries(state).forEach(([name, count]) => (totals[name] = (totals[name] ?? 0) + count))

  const start = Effect.fnUntraced(function* (index) {
    const own = { ownTenant: SHARED_TENANTS + index, seed: `${SEED} process ${++totals.starts}` }
    const child = yield* startChild(program("shop"), { ...settings, ...own })
    const work = yield* Effect.forkScoped(child.call("work"), { startImmediately: true })
    return { ...child, work }
  })
  const nodes = yield* Effect.forEach(range(0, PROCESSES - 1), start, together)
  const inAll = (name) => Effect.forEach(nodes, (node) => node.call(name), together)

  let stopped = false
  const script = Effect.suspend(() => Effect.map(psql(scriptOf(forPsql)), () => totals.scripts++))
  const others = yield* Effect.forkScoped(Effect.repeat(script, { until: () => stopped }))

  /** Waits until each of these counts has grown by so much in every process. It fails if the work of one does. */
  const progress = Effect.fnUntraced(function* (growth) {
    const before = yield* inAll("state")
    const grown = eventually(inAll("state"), (states) =>
      states.forEach((state, index) =>
        Object.entries(growth).forEach(([name, by]) =>
          expect(state[name] - before[index][name], name).toBeGreaterThanOrEqual(by),
        ),
      ),
    )
    yield* Effect.raceAllFirst([grown, Fiber.join(others), ...nodes.map(({ work }) => Fiber.join(work))])
  })
  const writes = { ownWrites: 3, sharedWrites: 3 }
  const writesAndHits = { ...writes, localHits: 20, storeHits: 3 }

  const killOne = Effect.gen(function* () {
    const index = Math.floor(forFaults() * PROCESSES)
    tally(yield* nodes[index].call("state"))
    yield* Effect.delay(nodes[index].kill, forFaults() * 50)
    expect(yield* Effect.flip(Fiber.join(nodes[index].work))).toBe("the process died")
    totals.kills++
    nodes[index] = yield* start(index)
    yield* progress(writesAndHits)
  })

  /** It comes back with entries that were invalidated after they were saved. */
  const restartRedis = Effect.gen(function* () {
    const runId = Effect.promise(async () => /run_id:(\w+)/.exec(await redis.admin.info("server"))[1])
    const before = yield* runId
    yield* Effect.promise(() => redis.admin.save())
    yield* Effect.all([progress(writes), redis.kill, progress({ ...writes, storeErrors: 1 }), redis.restart])
    expect(yield* runId).not.toBe(before)
    totals.restarts++
    yield* progress(writesAndHits)
  })

  yield* progress(writesAndHits)
  const deadline = Date.now() + SECONDS * 1_000
  yield* Effect.repeat(Effect.all([killOne, restartRedis, killOne]), { until: () => Date.now() >= deadline })

  stopped = true
  yield* inAll("stop")
  yield* Effect.forEach([others, ...nodes.map(({ work }) => work)], Fiber.join)
  ;(yield* inAll("state")).forEach(tally)
  // Nothing expires, and a get does not mend a wrong entry. With no load, every answer was an entry's.
  yield* eventually(inAll("compare"), (all) =>
    expect(all).toEqual(nodes.map(() => ({ wrong: [], entries: size.tenants * 46, loads: 0 }))),
  )
  expect(totals.scripts).toBeGreaterThan(1)
  if (SECONDS > 0) console.log(`Seed ${SEED}:`, totals)
})
