import { Pipeline } from "@seawall/core"
import { Clock, Effect, Option, Schema } from "effect"
import { expect, test } from "vitest"
import { command, passes } from "./support.ts"

/** Plays commands on `{ n: 0 }`, and gives what `look` saw, each time that it ran and once at the end. */
const play = async (commands, steps, data = () => ({ n: 0 })) => {
  const seen: Array<unknown> = []
  const look = (db) =>
    Effect.map(
      db.read((data) => data.n),
      (n) => seen.push(n),
    )
  const operations = Object.entries({ look, ...commands }).map(([name, run]) => [name, { run: (db) => run(db, look) }])
  const app = {
    data,
    node: Effect.succeed,
    commands: Object.fromEntries(operations),
    queries: { none: { run: () => Effect.void } },
  }
  await passes(app, [...steps, command(60_000, "B", "look")])
  return seen
}

const add = (db, amount = 1) => db.update((data) => (data.n += amount))
const slowly = (db, look) => db.transaction(Effect.all([add(db), look(db), Effect.sleep(1_000)]))

test("reads and updates take virtual time", async () => {
  const took: Array<number> = []
  const timed = Effect.fnUntraced(function* (db) {
    for (const request of [db.read(() => {}), add(db)]) {
      const began = yield* Clock.currentTimeMillis
      yield* request
      took.push((yield* Clock.currentTimeMillis) - began)
    }
  })
  await play({ timed }, [command(0, "A", "timed", { dbMs: 70 })])
  expect(took).toEqual([70, 71])
})

test("a transaction sees its own updates, and others see them once it has committed", async () => {
  expect(
    await play({ slowly }, [command(0, "A", "slowly"), command(500, "A", "look"), command(500, "B", "look")]),
  ).toEqual([1, 0, 0, 1])
})

test("a transaction that fails, is interrupted or loses its process is undone, and the next writer goes on", async () => {
  const fails = (db, look) => db.transaction(Effect.all([add(db), look(db), Effect.fail("no")]))
  const commands = { slowly, fails, ten: (db) => add(db, 10) }
  const next = command(100, "B", "ten")
  expect(await play(commands, [command(0, "A", "fails"), next])).toEqual([1, 10])
  expect(await play(commands, [command(0, "A", "slowly", { cancelAfter: 500 }), next])).toEqual([1, 10])
  expect(await play(commands, [command(0, "A", "slowly"), next, { at: 500, do: "crash", node: "A", ms: 10 }])).toEqual([
    1, 10,
  ])
})

test("concurrent transactions and updates lose nothing, even where each reads first", async () => {
  const increment = (db) =>
    db.transaction(
      Effect.flatMap(
        db.read((data) => data.n),
        (n) => db.update((data) => (data.n = n + 1)),
      ),
    )
  const steps = ["A", "B", "A", "B"].map((node, index) => command(index, node, "increment", { dbMs: 30 }))
  expect(await play({ increment, ten: (db) => add(db, 10) }, [...steps, command(70, "B", "ten")])).toEqual([14])
})

test("a transaction inside another is undone alone", async () => {
  const nested = (db) =>
    db.transaction(
      Effect.all([
        add(db),
        Effect.ignore(db.transaction(Effect.andThen(add(db, 10), Effect.fail("no")))),
        db.transaction(add(db, 100)),
      ]),
    )
  expect(await play({ nested }, [command(0, "A", "nested")])).toEqual([101])
})

test("a lookup runs outside its caller's transaction, and may open one of its own meanwhile", async () => {
  const through = Effect.fnUntraced(function* (db, look) {
    const lookup = () => db.transaction(look(db))
    const cache = yield* Pipeline.build(
      Pipeline.make({ name: "n", value: Schema.Int, ttl: "1 hour", requireServicesAt: "lookup", lookup }),
    )
    yield* db.transaction(Effect.andThen(add(db), cache.get("n")))
  })
  expect(await play({ through }, [command(0, "A", "through")])).toEqual([0, 1])
})

test("the data changes only inside an update that returns, and keeps its classes", async () => {
  class Row {
    tags = new Set(["a"])
    due = Option.some(new Date(5))
  }
  const meddle = Effect.fnUntraced(function* (db) {
    yield* db.read((data) => data.n.tags.add("read"))
    const tags = yield* db.update((data) => data.n.tags.add("b"))
    tags.add("result")
    yield* db.update((data) => {
      data.n.tags.add("thrown")
      throw new Error("constraint")
    })
  })
  const seen = await play({ meddle }, [command(0, "A", "meddle")], () => ({ n: new Row() }))
  expect(seen).toStrictEqual([Object.assign(new Row(), { tags: new Set(["a", "b"]) })])
})
