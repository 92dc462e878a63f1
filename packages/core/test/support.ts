import { CacheStore, MemoryStore, Pipeline, Store, StoreError } from "@seawall/core"
import { Cause, Context, Effect, Latch, Layer, Logger, Metric, Option, Schema, Semaphore } from "effect"
import { SqlClient } from "effect/sql"
import { TestClock } from "effect/testing"
import { it } from "vitest"

export class Logs extends Context.Service<Logs, Array<string>>()("test/Logs") {}

/** A test on virtual time, with a memory store, a metric registry and a log of its own. */
export const scenario = (name, body) =>
  it(name, () => {
    const logs = []
    return Effect.gen(body).pipe(
      Effect.scoped,
      Effect.provide(Layer.provideMerge(MemoryStore.layer(), TestClock.layer())),
      Effect.provide(Logger.layer([Logger.make(({ message }) => void logs.push(String(message)))])),
      Effect.provideService(Logs, logs),
      Effect.provideService(Metric.MetricRegistry, new Map()),
      Effect.runPromise,
    )
  })

/** Lets every fiber that can run do so, without moving the clock. */
export const settle = Effect.forEach(Array.from({ length: 12 }), () => Effect.yieldNow, { discard: true })

export const start = (effect) => Effect.tap(Effect.forkScoped(effect), settle)

export const after = (duration) => Effect.andThen(TestClock.adjust(duration), settle)

export const defectOf = (effect) => Effect.map(Effect.exit(effect), (exit) => Cause.squash(exit.cause).message)

export const reasonOf = (effect) => Effect.map(Effect.flip(effect), (error) => error.reason?._tag ?? error)

/** A table whose lookup reads its row at once and answers after `latency`. */
export const makeTable = (rows = { a: "v1" }, latency = 0) => {
  const table = {
    rows: new Map(Object.entries(rows)),
    latency,
    failing: false,
    loads: 0,
    running: 0,
    mostRunning: 0,
    update: (key, value) => Effect.sync(() => void table.rows.set(key, value)),
    lookup: (key) =>
      Effect.suspend(() => {
        table.loads++
        table.mostRunning = Math.max(table.mostRunning, ++table.running)
        const answer = table.failing ? Effect.fail("down") : Effect.succeed(Option.fromUndefinedOr(table.rows.get(key)))
        return (table.latency > 0 ? Effect.delay(answer, table.latency) : answer).pipe(
          Effect.ensuring(Effect.sync(() => table.running--)),
        )
      }),
    pipeline: (options = {}) =>
      Pipeline.make({
        name: "row",
        value: Schema.Option(Schema.String),
        ttl: "1 minute",
        lookup: table.lookup,
        ...options,
      }),
  }
  return table
}

/** Another process: on the same store, over a link of its own that the test can break. `run` builds things in it. */
export const otherProcess = Effect.gen(function* () {
  const shared = yield* CacheStore
  const link = {
    down: false,
    deaf: false,
    replies: Latch.makeUnsafe(true),
    refuse: (_operation) => false,
    filterDown: false,
    operations: [],
    listeners: new Map(),
    emit: (event) =>
      link.listeners.forEach((onEvent, name) => (name !== Store.TAGS || !("key" in event)) && onEvent(event)),
  }
  const guard = (call, refused = false) =>
    Effect.suspend(() => (link.down || refused ? Effect.fail(new StoreError({ message: "cut off" })) : call))
  const open = (name, onEvent) =>
    Effect.map(
      shared.open(name, (event) => link.down || link.deaf || onEvent(event)),
      (inner) => {
        link.listeners.set(name, onEvent)
        return {
          ...inner,
          read: (keys) => guard(inner.read(keys)),
          readStamps: (keys) => guard(inner.readStamps(keys)),
          apply: (operations) => {
            link.operations.push(...operations.flatMap(({ _tag }) => (_tag === "Survey" ? [] : _tag)))
            return Effect.tap(guard(inner.apply(operations), operations.some(link.refuse)), link.replies.await)
          },
          clear: guard(inner.clear),
          filter: {
            ...inner.filter,
            add: (keys, holdMs) => guard(inner.filter.add(keys, holdMs), link.filterDown),
            test: (keys) => {
              link.operations.push("Test")
              return guard(inner.filter.test(keys))
            },
          },
        }
      },
    )
  const run = Effect.provideService(CacheStore, { open })
  const cutOff = () => {
    link.down = true
    link.emit({ _tag: "Link", reachable: false, trustedUntil: 0 })
  }
  const reconnect = () => {
    link.down = false
    link.emit({ _tag: "Cleared" })
    link.emit({ _tag: "Link", reachable: true, trustedUntil: Infinity })
  }
  return { run, link, cutOff, reconnect }
})

/** Builds a pipeline in another process. */
export const node = Effect.fnUntraced(function* (pipeline) {
  const { run, ...controls } = yield* otherProcess
  return { ...(yield* run(Pipeline.build(pipeline))), ...controls }
})

/** The transactions of `effect/sql` on a pool that serves in order. A query takes a connection, unless it has one. */
export const makePool = (size) => {
  const [connections, nothing] = [Semaphore.makeUnsafe(size), () => Effect.void]
  const transactionService = Context.Service("test/Transaction")
  const withTransaction = SqlClient.makeWithTransaction({
    transactionService,
    spanAttributes: [],
    acquireConnection: (restore) => Effect.as(restore(connections.takeScoped(1)), {}),
    begin: nothing,
    savepoint: nothing,
    commit: nothing,
    rollback: nothing,
    rollbackSavepoint: nothing,
  })
  return { withTransaction, query: (ms, row) => withTransaction(Effect.as(Effect.sleep(ms), row)) }
}

export const some = Option.some
export const none = Option.none()
