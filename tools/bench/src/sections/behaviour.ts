import { Effect } from "effect"
import type { Contestant } from "../contestants/index.ts"
import { count, table, time } from "../report/format.ts"
import { librariesIn, type Run, type Section, setupOn } from "../run.ts"
import type { Attempt } from "../worker/node.ts"
import { inAll, type Node, rush, startNodes, untilQueries } from "./nodes.ts"

const PROCESSES = 4
/** Seawall's default. */
const TIMEOUT_MS = 250
const KEYS = { warm: 1, stampede: 2, written: 3 }

/** A load reads the old row, another process changes the row and removes the key, and only then does the load end. */
const staleWrite = Effect.fnUntraced(function* (reader: Node, writer: Node) {
  const before = yield* reader("queries")
  yield* reader("hold")
  yield* reader("ask", KEYS.written, 1)
  yield* untilQueries([reader], before)
  yield* inAll([reader, writer], (node) => node("setRevision", 1))
  yield* writer("invalidate", KEYS.written)
  yield* reader("release")
  yield* reader("answers")
  return (yield* writer("get", KEYS.written)) === 1 ? "the new value" : "the old value"
})

const twoGets = Effect.fnUntraced(function* (node: Node, limitMs: number) {
  const describe = ({ outcome, ms }: Attempt) =>
    outcome === "hung"
      ? `no answer in ${time(limitMs)}`
      : `${outcome === "failed" ? "fails" : "answers"} in ${time(ms)}`
  const first = yield* node("attempt", KEYS.warm, limitMs)
  if (first.outcome === "hung") return describe(first)
  return `${describe(first)}, the next ${describe(yield* node("attempt", KEYS.warm, limitMs))}`
})

const examine = Effect.fnUntraced(function* (run: Run, nodes: ReadonlyArray<Node>, { id, label }: Contestant) {
  const { keys, queryMs, hungMs } = run.sizes
  const [first, second] = nodes as [Node, Node]
  const setup = setupOn(run, "fill", id, { concurrent: true })
  yield* inAll(nodes, (node) => node("open", id, setup))
  yield* inAll(nodes, (node) => node("get", KEYS.warm))
  const queries = yield* rush(nodes, KEYS.stampede, keys / PROCESSES, queryMs)
  const afterWrite = yield* staleWrite(first, second)

  yield* second("close")
  yield* second("open", id, { ...setup, timeoutMs: TIMEOUT_MS })
  yield* second("get", KEYS.warm)
  yield* run.redis.freeze
  const frozen = yield* Effect.ensuring(
    inAll([first, second], (node) => twoGets(node, hungMs)),
    run.redis.thaw,
  )
  // A get that hung ends before its connection is taken away.
  yield* inAll(nodes, (node) => Effect.andThen(node("get", KEYS.warm), node("close")))
  return [label, count(queries), afterWrite, ...frozen]
})

/** What each library does in a stampede, when a write races a load, and when Redis freezes. */
export const behaviour: Section = Effect.fnUntraced(function* (run) {
  const nodes = yield* startNodes(PROCESSES)
  const libraries = librariesIn(run, "cold")
  const header = [
    "library",
    `queries for ${count(run.sizes.keys)} gets from ${PROCESSES} processes`,
    "after a write that raced a load",
    "a get on a frozen Redis",
    `the same with a ${TIMEOUT_MS} ms timeout`,
  ]
  const rows = yield* Effect.forEach(libraries, (library) => examine(run, nodes, library))
  return { blocks: { behaviour: table(header, rows) } }
})
