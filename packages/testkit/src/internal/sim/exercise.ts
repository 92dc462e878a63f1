import type { Scenario } from "../../Scenario.ts"
import { evidenceOf } from "../laws/evidence.ts"
import { KEYS } from "./moves/parts.ts"
import { watchingOutside } from "./outside.ts"
import { demandRecovery } from "./recovers.ts"
import { type Simulation, simulate } from "./simulate.ts"
import type { Prepared } from "./subject.ts"

/** Two nodes read every key by turns, with no fault. Any cache that works has a hit here, however few runs it had. */
const calm: Scenario = {
  nodes: ["A", "B"],
  steps: [0, 1, 100, 101, 5_000, 5_001].flatMap((at, turn) =>
    KEYS.map((key) => ({ at, do: "get" as const, node: turn % 2 === 0 ? "A" : "B", keys: [key] })),
  ),
}

/** What the runs of one check have shown that the cache can do. */
export class Exercise {
  private answered = false
  private hit = false
  private mayRefuse = false

  add({ histories: [history] }: Simulation): void {
    if (this.hit) return
    this.mayRefuse = evidenceOf(history).says("mayRefuse")
    // What `set` stores shows nothing of what becomes of a load.
    const set = new Set(history.calls.flatMap(({ member, keys }) => (member === "set" ? keys : [])))
    for (const { call, key, answer, tier } of evidenceOf(history).readings) {
      if (typeof answer !== "number" || set.has(key)) continue
      this.answered = true
      // A `getMany` may be put down to the store for a read that another call made while it waited.
      this.hit ||= tier === "store" && call.member === "get"
    }
  }

  /** Refuses a check whose laws held only because the cache did nothing. */
  demand(subject: Prepared): void {
    const last = this.hit ? undefined : watchingOutside(() => simulate(subject, calm))
    if (last !== undefined) this.add(last.result)
    const lack = !this.answered
      ? "no get was given a value. See that the strategies let a load through."
      : !this.hit && subject.ttlMs > 0
        ? "no get was answered by the store. See that the strategies and the store keep what is loaded."
        : undefined
    if (lack !== undefined) throw new Error(`Laws.check proves nothing here: ${lack}${last?.remark ?? ""}`)
    if (this.mayRefuse) demandRecovery(subject)
  }
}
