import type { Scenario, Step } from "../../Scenario.ts"
import { evidenceOf } from "../laws/evidence.ts"
import { KEYS } from "./moves/parts.ts"
import { simulate } from "./simulate.ts"
import type { Prepared } from "./subject.ts"

const QUIET_MS = 3_600_000

/** A get that must load. */
const miss = (
  at: number,
  key: string,
  more?: Pick<Extract<Step, { loadMs?: unknown }>, "loadMs" | "lookup" | "cancelAfter">,
): Array<Step> => [
  { at, do: "invalidate", node: "A", keys: [key] },
  { at: at + 1, do: "get", node: "A", keys: [key], ...more },
]

/** Loads that succeed, fail, are left and time out, each kind often enough to use up what it may leak. */
const troubles: ReadonlyArray<Step> = (
  [{}, { lookup: "fails" }, { loadMs: 500, cancelAfter: 100 }, { loadMs: 3_000 }] as const
).flatMap((kind, round) =>
  Array.from({ length: 24 }, (_, index) => miss((round * 24 + index) * 4_000, KEYS[index % KEYS.length]!, kind)).flat(),
)

const lone = (from: number, key: string) => [0, 1, 2].flatMap((turn) => miss(from + turn * 60_000, key))

const answers = (subject: Prepared, scenario: Scenario, from: number) =>
  evidenceOf(simulate(subject, scenario).histories[0]).readings.some(
    ({ call, answer }) => call.began >= from && answer !== "degraded",
  )

/** The laws ask no cause of a strategy that may refuse. It must still load again, in time, each key that it loads at first. */
export const demandRecovery = (subject: Prepared): void => {
  const later = troubles.at(-1)!.at + QUIET_MS
  for (const key of KEYS) {
    if (!answers(subject, { nodes: ["A"], steps: lone(0, key) }, 0)) continue
    if (answers(subject, { nodes: ["A"], loadTimeoutMs: 2_500, steps: [...troubles, ...lone(later, key)] }, later))
      continue
    throw new Error(
      `Laws.check: the cache loads ${key} at first, but after some loads that succeed, fail, are cancelled or time out, and then an hour with no calls, it refuses three lone gets of it. A strategy with mayRefuse must recover: look for a permit that is never given back, or a circuit that never closes.`,
    )
  }
}
