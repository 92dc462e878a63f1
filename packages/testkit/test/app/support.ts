import { Pipeline } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect, Schema } from "effect"

export const command = (at, node, name, more = {}) => ({ at, do: "command", node, name, ...more })
export const query = (at, node, name, more = {}) => ({ at, do: "query", node, name, ...more })

export const replay = (app, steps, settings = {}) => Laws.replayApp({ nodes: ["A", "B"], steps, ...settings }, app)
export const passes = (app, steps, settings = {}) => Effect.runPromise(replay(app, steps, settings))
export const violates = (app, steps, settings = {}) => Effect.runPromise(Effect.flip(replay(app, steps, settings)))

const bump = (db) =>
  db.update((data) => {
    data.x++
    data.y++
  })

/** Two numbers that rise together, behind one cache. `given` collects what the nodes answer for x: an uncached run takes no time. */
export const counters = (strategies = (pipeline) => pipeline, given: Array<unknown> = []) => ({
  data: () => ({ x: 0, y: 0 }),
  node: (db) =>
    Pipeline.make({ name: "n", value: Schema.Int, ttl: "1 hour", lookup: (key) => db.read((data) => data[key]) }).pipe(
      strategies,
      Pipeline.build,
      Effect.map((cache) => ({ db, cache })),
    ),
  commands: {
    write: { run: ({ db, cache }) => cache.writeMany(["x", "y"], bump(db)) },
    invalidate: { run: ({ db, cache }) => Effect.andThen(bump(db), cache.invalidate("x")) },
    late: { run: ({ db, cache }) => Effect.andThen(bump(db), Effect.delay(cache.invalidate("x"), 1_000)) },
    expire: { run: ({ db, cache }) => Effect.andThen(bump(db), cache.expire("x")) },
    forget: { run: ({ db }) => bump(db) },
  },
  queries: {
    x: {
      run: ({ cache }) =>
        Effect.tap(cache.get("x"), (x) =>
          Effect.clockWith((clock) => Effect.sync(() => clock.monotonicTimeNanosUnsafe() > 0n && given.push(x))),
        ),
    },
    y: { run: ({ cache }) => cache.get("y") },
    both: { run: ({ cache }) => Effect.all([cache.get("y"), cache.get("x")]) },
  },
})
