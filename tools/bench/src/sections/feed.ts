import { Effect } from "effect"
import { figures, time } from "../report/format.ts"
import { type Section, setupOn } from "../run.ts"
import { median, quantile } from "../statistics.ts"
import { check, inAll, type Node, startNodes } from "./nodes.ts"

const KEY = 1

const untilLocal = (node: Node) =>
  Effect.gen(function* () {
    const before = yield* node("localHits")
    for (let tries = 0; tries < 1_000 && (yield* node("localHits")) === before; tries++) yield* node("get", KEY)
    yield* check((yield* node("localHits")) > before, "The key never entered the local tier")
  })

/** How long another process's local tier goes on serving a value after a change to it has begun. */
export const feed: Section = Effect.fnUntraced(function* (run) {
  const nodes = yield* startNodes(2)
  const [writer, reader] = nodes as [Node, Node]
  yield* inAll(nodes, (node) => node("open", "seawall", setupOn(run, "local", "feed")))
  const delays: Array<number> = []
  for (let revision = 1; revision <= run.sizes.samples; revision++) {
    yield* untilLocal(reader)
    yield* reader("setRevision", revision)
    const [droppedAt, changedAt] = yield* Effect.all(
      [reader("watch", KEY, revision), Effect.delay(writer("invalidate", KEY), 5)],
      { concurrency: 2 },
    )
    delays.push(droppedAt - changedAt)
  }
  const block = figures(
    ["from the call of `invalidate` to another process's local tier, p50", time(median(delays))],
    ["the same, p99", time(quantile(delays, 0.99))],
  )
  return { blocks: { feed: block } }
})
