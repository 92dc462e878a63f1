import { Effect } from "effect"
import { info } from "../redisInfo.ts"
import { count, figures, table, time, times } from "../report/format.ts"
import { type Run, type Section, setupOn } from "../run.ts"
import { growth, median, quantile } from "../statistics.ts"
import { check, inAll, type Node, queriesOf, rush, startNodes, untilQueries } from "./nodes.ts"

const PROCESSES = 4
const WAITERS_EACH = 100

/** The milliseconds from the end of one process's query to each answer in the others. The commit falls in between. */
const handOver = Effect.fnUntraced(function* (nodes: ReadonlyArray<Node>, id: number) {
  const [holder, ...others] = nodes as [Node, ...Array<Node>]
  const before = yield* queriesOf(nodes)
  yield* holder("hold")
  yield* holder("ask", id, 1)
  yield* untilQueries(nodes, before)
  yield* inAll(others, (node) => node("ask", id, WAITERS_EACH))
  // Of varying length, so that the commit keeps no step with the waiters' polling.
  yield* Effect.sleep(15 + (id % 17))
  const releasedAt = yield* holder("release")
  const answers = yield* inAll(others, (node) => node("answers"))
  yield* holder("answers")
  yield* check((yield* queriesOf(nodes)) === before + 1, "A waiter made a query of its own")
  return answers.flatMap(({ times }) => times.map((at) => at - releasedAt))
})

const commandsFor = Effect.fnUntraced(function* (run: Run, nodes: ReadonlyArray<Node>, callers: number) {
  const commands = Effect.promise(() => info(run.redis.admin, "stats", "total_commands_processed"))
  yield* inAll(nodes, (node) => node("open", "seawall", setupOn(run, "fill", `rush-${nodes.length}-${callers}`)))
  yield* inAll(nodes, (node) => node("get", 1))
  const before = yield* commands
  const queries = yield* rush(nodes, 2, callers / nodes.length, run.sizes.queryMs)
  const total = (yield* commands) - before
  yield* inAll(nodes, (node) => node("close"))
  return { processes: nodes.length, callers, queries, commands: total }
})

/** How soon the waiters of a stampede have the value, and what they cost Redis. */
export const stampede: Section = Effect.fnUntraced(function* (run) {
  const { keys, samples } = run.sizes
  const nodes = yield* startNodes(PROCESSES)
  yield* inAll(nodes, (node) => node("open", "seawall", setupOn(run, "fill", "hand-over")))
  const delays: Array<number> = []
  for (let id = 1; id <= samples / 2; id++) delays.push(...(yield* handOver(nodes, id)))
  yield* inAll(nodes, (node) => node("close"))

  const byProcesses = yield* Effect.forEach([1, 2], (size) => commandsFor(run, nodes.slice(0, size), keys / 10))
  const byCallers = yield* Effect.forEach([keys / 10, keys, keys * 10], (callers) => commandsFor(run, nodes, callers))
  const counts = table(
    ["processes", "callers", "queries", "Redis commands"],
    [...byProcesses, ...byCallers].map((row) => [row.processes, row.callers, row.queries, row.commands].map(count)),
  )
  const summary = figures(
    ["from the query's end to a waiter in another process, p50", time(median(delays))],
    ["the same, p99", time(quantile(delays, 0.99))],
    ["growth of Redis's commands with 100 times the callers", times(growth(byCallers.map((row) => row.commands)))],
  )
  return { blocks: { stampede: `${summary}\n\n${counts}` } }
})
