import { Pipeline, Tags } from "@seawall/core"
import { Effect, Schema } from "effect"
import { expect, test } from "vitest"
import { command, counters, passes, query, violates } from "./support.ts"

const asking = (run) => ({ ...counters(), queries: { ask: { run } } })
const steps = (name) => [query(0, "A", "warm"), command(100, "A", name), query(200, "A", "ask")]

test.each([
  ["races two gets", ({ cache }) => Effect.race(cache.get("x"), cache.get("x"))],
  [
    "races a get and the database",
    ({ cache, db }) =>
      Effect.race(
        cache.get("x"),
        db.read(({ x }) => x),
      ),
  ],
  ["leaves a prefetch behind", ({ cache }) => Effect.andThen(Effect.forkChild(cache.get("y")), cache.get("x"))],
  [
    "always gives up on a slow cache",
    ({ cache, slow }) => Effect.all([cache.get("x"), Effect.timeoutOption(slow.get("s"), 100)]),
  ],
])("a query that %s is judged like any other", async (_, run) => {
  const lookup = () => Effect.as(Effect.sleep(2_000), 0)
  const slow = Pipeline.build(Pipeline.make({ name: "slow", value: Schema.Int, ttl: 0, lookup }))
  const app = {
    ...counters(),
    node: (db) => Effect.zipWith(counters().node(db), slow, (service, slow) => ({ ...service, slow })),
    queries: { ask: { run }, warm: counters().queries.x },
  }
  expect((await passes(app, steps("write"))).answered).toBe(2)
  expect((await violates(app, steps("forget"))).finding).toContain("It misses the commit of #2 forget()")
})

test("a query whose timeout strikes may answer anything, also round a race", async () => {
  const run = ({ cache }) => Effect.timeoutOption(Effect.race(cache.get("x"), cache.get("x")), 100)
  expect(await passes(asking(run), [query(0, "A", "ask", { dbMs: 500 })])).toMatchObject({ answered: 0, excused: 1 })
})

test("a timeline names a tag, and keeps its lanes whatever a key holds", async () => {
  const app = {
    ...asking(({ cache }) => cache.get("x")),
    node: (db) => Effect.zipWith(counters().node(db), Tags.make(), (service, tags) => ({ ...service, tags })),
    commands: {
      tag: {
        run: ({ db, tags }) =>
          tags.write(
            "a\nb",
            db.update((data) => data.x++),
          ),
      },
    },
  }
  const { timeline } = await violates(app, [query(0, "A", "ask"), command(100, "A", "tag"), query(200, "A", "ask")])
  expect(timeline).toContain("records an intent on tag a\\nb")
  expect(timeline).toContain("invalidates tag a\\nb")
})
