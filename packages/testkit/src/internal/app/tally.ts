import { CacheError } from "@seawall/core"
import * as Cause from "effect/Cause"
import * as Exit from "effect/Exit"
import type { Report } from "../../App.ts"
import type { Open } from "../sim/world.ts"
import type { Verdict } from "./judge.ts"
import { Unfit } from "./subject.ts"
import type { Trace } from "./trace.ts"
import { show } from "./values.ts"

/** What the runs of one check have exercised. */
export class Tally {
  readonly report: Open<Report> = {
    runs: 0,
    commands: 0,
    commits: 0,
    queries: 0,
    answered: 0,
    excused: 0,
    undecided: 0,
    hits: 0,
    lookups: 0,
    faults: 0,
  }
  /** The operations that ended in anything but a defect or a misfit of a Schema, and such an end of each that had one. */
  private readonly sound = new Set<string>()
  private readonly defects = new Map<string, unknown>()
  private queryError: unknown
  private valued = false

  add(trace: Trace, { tally }: Verdict): void {
    const { report } = this
    report.runs++
    report.commits += trace.commits.filter(({ call }) => call !== undefined).length
    report.answered += tally.answered
    report.excused += tally.excused
    report.undecided += tally.undecided
    report.hits += trace.gets.filter(({ tier }) => tier === "store" || tier === "local" || tier === "stale").length
    report.lookups += trace.loads.length
    // A flush is recorded once for each key.
    report.faults += new Set(trace.faults.map(({ kind, node, began }) => `${kind} ${node} ${Math.floor(began)}`)).size
    for (const { step, exit } of trace.calls) {
      report[step.do === "command" ? "commands" : "queries"]++
      if (exit === undefined || Exit.hasInterrupts(exit)) continue
      const operation = `${step.do} "${step.name}"`
      const error = Exit.isFailure(exit) ? Cause.squash(exit.cause) : undefined
      const invalid = error instanceof CacheError && ["InvalidKey", "InvalidValue"].includes(error.reason._tag)
      if (invalid || Exit.hasDies(exit)) this.defects.set(operation, error)
      else this.sound.add(operation)
      if (step.do === "query" && Exit.isSuccess(exit)) this.valued = true
      else if (step.do === "query") this.queryError = error
    }
  }

  /** Refuses a check that would have passed whatever the application's caching does. */
  demandExercise(): void {
    const { runs, answered, commits, hits } = this.report
    const refuse = (what: string, advice: string) => {
      throw new Unfit(`in ${runs} ${runs === 1 ? "run" : "runs"} ${what}, which proves nothing. ${advice}`)
    }
    for (const [operation, defect] of this.defects) {
      if (!this.sound.has(operation)) refuse(`the ${operation} always broke`, `It ended with ${show(defect, 500)}`)
    }
    if (answered === 0 || !this.valued) {
      refuse(
        "no query answered with a value",
        this.queryError === undefined ? "Raise runs." : `The last one failed with ${show(this.queryError, 500)}`,
      )
    }
    if (commits === 0) refuse("no command changed the data", "Commands must change it through db.update.")
    if (hits === 0) {
      refuse(
        "no get was a cache hit",
        "Build the caches inside node, on the CacheStore that it is given, and use few enough inputs that they repeat.",
      )
    }
  }
}
