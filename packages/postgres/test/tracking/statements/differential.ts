/** Compares a tracked cache with the database, for drawn statements under drawn writes. The seed decides all that is sent. */
import { Effect, Result } from "effect"
import { expect } from "vitest"
import { send, track } from "./databases.ts"
import { drawing, drawStatement } from "./draw.ts"
import { drawWrite, filling, SCHEMA, TABLES } from "./world.ts"

const STATEMENTS = 60
const WRITES = 24
/** A statement is dropped once so many writes in a row have left its result alone. */
const MOST_IDLE = 4
const together = { concurrency: 4 }

/** Runs until so many results have changed, and fails at the first that the cache did not follow. */
export const compare = Effect.fnUntraced(function* ({ sql, store }, { seed, changes, show = () => {} }) {
  const draw = yield* drawing(seed)
  const run = (text) => sql.unsafe(text).unprepared
  yield* Effect.forEach([...SCHEMA, ...TABLES.map((table) => filling(draw, table))], run)
  const { get, write: change } = yield* track(
    store,
    TABLES.map((name) => ({ name, ignore: ["seen"] })),
  )
  const counts = { drawn: 0, invalid: 0, statements: 0, stored: 0, writes: 0, compared: 0, changed: 0, hits: 0 }

  /** Gives a statement that Postgres accepts. Few that find nothing are kept, as most of them never will. */
  const admit = Effect.fnUntraced(function* ({ statement, mayBeEmpty }) {
    counts.drawn++
    const first = yield* Effect.result(get(statement))
    if (Result.isFailure(first)) {
      expect(first.failure._tag).toBe("SqlError")
      counts.invalid++
      return []
    }
    if (first.success.rows === "" && !mayBeEmpty) return []
    counts.statements++
    if ((yield* get(statement)).hit) counts.stored++
    return [{ statement, rows: first.success.rows, idle: 0 }]
  })

  const check = Effect.fnUntraced(function* (known, write) {
    const { rows, hit } = yield* get(known.statement)
    // A miss has just asked the database.
    const truth = hit ? yield* send(sql, known.statement) : rows
    counts.compared++
    if (hit) counts.hits++
    if (truth !== known.rows) counts.changed++
    known.idle = truth === known.rows ? known.idle + 1 : 0
    known.rows = truth
    if (rows === truth) return
    const { text, params, settings } = known.statement
    const shown = `${text}\nwith ${params.map((param) => `<${param}>`)} ${JSON.stringify(settings ?? {})}\nafter ${write}`
    expect(rows, `seed ${seed}: a stale result after ${counts.changed} changed ones, of\n${shown}\n`).toBe(truth)
  })

  while (counts.changed < changes) {
    const drawn = Array.from({ length: STATEMENTS }, () => ({
      statement: drawStatement(draw),
      mayBeEmpty: draw.chance(0.3),
    }))
    const batch = (yield* Effect.forEach(drawn, admit, together)).flat()
    for (let index = 0; index < WRITES && counts.changed < changes; index++) {
      const table = TABLES[index % TABLES.length]
      const write = drawWrite(draw, table)
      yield* change(write)
      counts.writes++
      // So each hit is one that invalidating by table would not have had.
      const readers = batch.filter(({ statement, idle }) => statement.tables.has(table) && idle < MOST_IDLE)
      yield* Effect.forEach(readers, (known) => check(known, write), together)
    }
    show(counts)
  }

  // A cache that stored nothing, or dropped all at each write, would never be stale.
  expect(counts.invalid / counts.drawn, "statements that Postgres refused").toBeLessThan(0.2)
  expect(counts.stored / counts.statements, "statements that were stored").toBeGreaterThan(0.9)
  expect(counts.hits / counts.compared, "hits after a write to a table that was read").toBeGreaterThan(0.15)
  return counts
})
