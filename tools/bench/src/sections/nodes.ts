/**
 * What the sections with several processes share.
 *
 * @module
 */
import { Array as Arr, Effect, Number as Num, type Scope } from "effect"
import { BenchError, startWorker, type Worker } from "../workers.ts"

/** A process of an application. */
export type Node = Worker<"node">

/** Starts processes. */
export const startNodes = (count: number): Effect.Effect<Array<Node>, never, Scope.Scope> =>
  Effect.forEach(Arr.range(1, count), (number) => startWorker("node", `Process ${number}`))

/** Makes a call in every process at once. */
export const inAll = <A>(
  nodes: ReadonlyArray<Node>,
  call: (node: Node) => Effect.Effect<A, BenchError>,
): Effect.Effect<Array<A>, BenchError> => Effect.forEach(nodes, call, { concurrency: "unbounded" })

/** The queries of all the processes together. */
export const queriesOf = (nodes: ReadonlyArray<Node>): Effect.Effect<number, BenchError> =>
  Effect.map(
    inAll(nodes, (node) => node("queries")),
    Num.sumAll,
  )

/** Waits until the processes have begun more than `count` queries. */
export const untilQueries = (nodes: ReadonlyArray<Node>, count: number): Effect.Effect<unknown, BenchError> =>
  Effect.repeat(Effect.delay(queriesOf(nodes), 1), { until: (queries) => queries > count })

/** Fails the run unless something that a figure depends on holds. */
export const check = (holds: boolean, message: string): Effect.Effect<void, BenchError> =>
  holds ? Effect.void : Effect.fail(new BenchError({ message }))

/** Sends callers of one cold key from every process, while its query takes `queryMs`, and counts the queries. */
export const rush = (
  nodes: ReadonlyArray<Node>,
  id: number,
  callersEach: number,
  queryMs: number,
): Effect.Effect<number, BenchError> =>
  Effect.gen(function* () {
    const before = yield* queriesOf(nodes)
    yield* inAll(nodes, (node) => node("hold"))
    yield* Effect.all([inAll(nodes, (node) => node("ask", id, callersEach)), Effect.sleep(queryMs)], { concurrency: 2 })
    yield* inAll(nodes, (node) => node("release"))
    yield* inAll(nodes, (node) => node("answers"))
    return (yield* queriesOf(nodes)) - before
  })
