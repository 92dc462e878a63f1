import { Array as Arr, Effect } from "effect"
import { figures, time } from "../report/format.ts"
import { type Run, type Section, setupOn } from "../run.ts"
import { median, quantile } from "../statistics.ts"
import { startWorker } from "../workers.ts"
import { check } from "./nodes.ts"

const measure = Effect.fnUntraced(function* (
  run: Run,
  how: string,
  down: Effect.Effect<void>,
  up: Effect.Effect<void>,
) {
  const node = yield* startWorker("node", `Redis ${how}`)
  const ids = Arr.range(2, 1 + run.sizes.samples * 10)
  yield* node("open", "seawall", setupOn(run, "fill", how))
  yield* node("untilCached", 1)
  const before = yield* node("queries")
  yield* down
  const [first, ...later] = yield* Effect.ensuring(node("timeGets", ids), up)
  const queries = (yield* node("queries")) - before
  const resumedMs = yield* node("untilCached", ids.length + 2)
  yield* check(queries === ids.length, `${ids.length} gets with Redis ${how} made ${queries} queries`)
  return [
    [`Redis ${how}: the first get`, time(first!)],
    [`Redis ${how}: later gets, p50`, time(median(later))],
    [`Redis ${how}: later gets, p99`, time(quantile(later, 0.99))],
    [`Redis ${how}: from its return to the first hit`, time(resumedMs)],
  ]
}, Effect.scoped)

/** What an outage costs a get whose query takes no time, and how soon caching resumes. */
export const outage: Section = Effect.fnUntraced(function* (run) {
  const { freeze, thaw, kill, restart } = run.redis
  const frozen = yield* measure(run, "frozen", freeze, thaw)
  const killed = yield* measure(run, "killed", kill, restart)
  return { blocks: { outage: figures(...frozen, ...killed) } }
})
