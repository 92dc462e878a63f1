import { Effect, Option, Scope } from "effect"
import type { CacheSpec } from "../../src/harness/calls.ts"
import type { Database } from "../../src/harness/Database.ts"
import { startWorker, type Worker } from "../../src/harness/Worker.ts"
import { logs, together } from "./scenario.ts"
import { fileScope } from "./stores.ts"

// The tests of a file hand their processes on.
const idle: Array<Worker> = []

const borrow = Effect.acquireRelease(
  Effect.suspend(() => (idle.length > 0 ? Effect.succeed(idle.pop()!) : Scope.provide(startWorker, fileScope))),
  (worker) => Effect.sync(() => worker.isAlive() && idle.push(worker)),
)

/** A separate process, with this cache on the database. */
export const processWith = Effect.fnUntraced(function* (database: Database, spec: CacheSpec) {
  const worker = yield* borrow
  yield* worker.open(spec, {
    find: (key) => database.find(key),
    update: (key) => database.update(key),
    keys: () => Effect.sync(() => [...database.rows.keys()]),
    report: () => Effect.void,
    log: (line) => Effect.sync(() => void logs.push(line)),
  })
  const get = (key: string) => Effect.map(worker.call.get(key), Option.fromUndefinedOr)
  return { ...worker, cache: { get, stats: worker.call.stats() } }
})

export const fourProcesses = (database: Database, spec: CacheSpec) => {
  const one = processWith(database, spec)
  return Effect.all([one, one, one, one], together)
}
