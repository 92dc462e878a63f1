/** The bounds on how long a change waits, and on what an idle watcher costs. */
import { Effect } from "effect"
import { expect, it } from "vitest"
import { Postgres } from "../src/index.ts"
import {
  as,
  changesOf,
  eventually,
  ITEMS,
  installAndObserve,
  items,
  newDatabase,
  quietFor,
  range,
  scenario,
} from "./support.ts"

const DEFAULTS = { pollInterval: undefined }
const test = (name, steps) => scenario(it, name, newDatabase, steps)
const inTwoSeconds = (probe) => eventually(probe, (done) => expect(done).toBe(true), 2_000)

test("a row behind an UPDATE of 90,000 arrives within 2 seconds", function* ({ run }) {
  yield* run(`${ITEMS};\nINSERT INTO items SELECT generate_series(1, 90000)`)
  // At this pace the large change takes 15 seconds.
  const seen = yield* installAndObserve(items, { ...DEFAULTS, onRows: (rows) => Effect.sleep(rows.length / 6) })
  yield* run("UPDATE items SET price = 2;\nINSERT INTO items VALUES (0)")
  yield* inTwoSeconds(() => seen.rows.some(({ id }) => id === 0))
  expect([seen.rows.length < 90_000, seen.sweeps]).toEqual([true, 0])
})

test("a table that is swapped by renaming is swept within 2 seconds, and so are its changes", function* ({ sql, run }) {
  yield* run(`${ITEMS};\nCREATE TABLE recorded (id int);\nCREATE TABLE bare (id int)`)
  yield* Postgres.install(changesOf({ table: "recorded" }))
  const seen = yield* installAndObserve(items, DEFAULTS)
  const swap = (next) =>
    sql.withTransaction(run(`ALTER TABLE items RENAME TO before_${next};\nALTER TABLE ${next} RENAME TO items`))
  const sweptAfter = Effect.fnUntraced(function* (change) {
    yield* change
    const before = seen.sweeps
    yield* inTwoSeconds(() => seen.sweeps > before)
  })
  yield* Effect.andThen(sweptAfter(swap("recorded")), run("INSERT INTO items VALUES (1)"))
  yield* inTwoSeconds(() => seen.ids().includes(1))
  yield* Effect.andThen(sweptAfter(swap("bare")), sweptAfter(run("INSERT INTO items VALUES (2)")))
})

test("20 idle tables cost at most 60 transactions a second, and no write", function* ({ sql, run, values }) {
  let transactions = 0
  const counting = Object.assign((...parts) => sql(...parts), sql, {
    withTransaction: (body) => Effect.suspend(() => (transactions++, sql.withTransaction(body))),
    unsafe: (...statement) => {
      const { valuesUnprepared } = sql.unsafe(...statement)
      const count = Effect.map(
        Effect.serviceOption(sql.transactionService),
        ({ _tag }) => (transactions += _tag === "None"),
      )
      return { valuesUnprepared: Effect.andThen(count, valuesUnprepared) }
    },
  })
  for (const index of range(1, 20)) {
    yield* Effect.andThen(
      run(`CREATE TABLE t${index} (id int)`),
      as(counting)(installAndObserve(changesOf({ table: `t${index}` }), DEFAULTS)),
    )
  }
  const written = values("SELECT pg_snapshot_xmax(pg_current_snapshot())::text")
  const [before, began] = [yield* written, performance.now()]
  transactions = 0
  yield* quietFor(2_000)
  expect((transactions * 1_000) / (performance.now() - began)).toSatisfy((rate) => rate > 10 && rate <= 60)
  expect(yield* written).toEqual(before)
})
