import { Effect } from "effect"
import { count, figures, time } from "../report/format.ts"
import type { Section } from "../run.ts"
import { startWorker } from "../workers.ts"

/** What the testkit costs a test suite. Each figure is from a new process, as a test file would be. */
export const testkit: Section = Effect.fnUntraced(function* ({ sizes: { lawRuns } }) {
  const start = startWorker("testkit", "Testkit")
  const mutex = yield* Effect.scoped(Effect.flatMap(start, (worker) => worker("checkLaws", "mutex", lawRuns)))
  const six = yield* Effect.scoped(Effect.flatMap(start, (worker) => worker("checkLaws", "six", lawRuns)))
  const hour = yield* Effect.scoped(Effect.flatMap(start, (worker) => worker("virtualHour")))
  const block = figures(
    [`${count(lawRuns)} runs of \`Laws.check\`, with the mutex`, time(mutex)],
    ["the same with all six main strategies", time(six)],
    ["an hour of virtual time on `TestStore`, with all six and a get each minute", time(hour)],
  )
  return { blocks: { testkit: block } }
})
