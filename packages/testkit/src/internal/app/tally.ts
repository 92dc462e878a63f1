import { CacheError } from "@seawall/core"
import * as Cause from "effect/Cause"
import * as Exit from "effect/Exit"
import type { CallStep, CommandCounts, Counts, Report } from "../../App.ts"
import type { Open } from "../sim/world.ts"
import type { Verdict } from "./judge.ts"
import { type AnyApp, Unfit } from "./subject.ts"
import type { Call, Moment, Trace } from "./trace.ts"
import { show } from "./values.ts"

/** What the calls of one command or query have shown. */
interface Operation {
  readonly kind: CallStep["do"]
  readonly name: string
  readonly counts: Open<Counts> & Partial<Open<CommandCounts>>
  /** Whether one ended in anything but a defect or a misfit of a Schema, and the last such end. */
  sound?: boolean
  broke?: { readonly defect: unknown }
  /** The last error that was its own, and no fault's. */
  failed?: { readonly error: unknown }
  /** Whether one did something that the check can judge. */
  acted?: boolean
}

/** A command acts if it updates the data, or succeeds in using a cache. A query does if it gives a value or gets one. */
const acted = (trace: Trace, call: Call): boolean => {
  const succeeded = call.exit !== undefined && Exit.isSuccess(call.exit)
  const own = (event: { readonly call: Call | undefined }) => event.call === call
  if (call.step.do === "query") return succeeded || trace.gets.some(own)
  if (trace.commits.some(own) || trace.rollbacks.some(own)) return true
  // Neither a call of the store nor the commit of a queue's worker says which command it is for.
  const during = ({ node, at }: Moment) => node === call.step.node && call.began <= at && at <= call.ended
  const handedOn = trace.commits.some((commit) => commit.call === undefined && commit.at > call.began)
  return succeeded && (handedOn || trace.gets.some(own) || trace.trips.some(during))
}

/** What the runs of one check have exercised. */
export class Tally {
  readonly report: Open<Report>
  private readonly operations: Array<Operation> = []
  private queryError: unknown
  private valued = false

  constructor({ commands, queries }: AnyApp) {
    const countsOf = <C extends Counts>(kind: Operation["kind"], operations: object, zero: C) =>
      Object.fromEntries(
        Object.keys(operations).map((name) => {
          const counts = { ...zero }
          this.operations.push({ kind, name, counts })
          return [name, counts]
        }),
      )
    const zero = { calls: 0, succeeded: 0, failed: 0 }
    this.report = {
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
      byCommand: countsOf("command", commands, { ...zero, commits: 0, unfinished: 0 }),
      byQuery: countsOf("query", queries, zero),
    }
  }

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
    for (const call of trace.calls) this.addCall(trace, call)
  }

  private addCall(trace: Trace, call: Call): void {
    const { step, exit } = call
    const operation = this.operations.find(({ kind, name }) => kind === step.do && name === step.name)!
    const { counts } = operation
    this.report[step.do === "command" ? "commands" : "queries"]++
    counts.calls++
    if (step.do === "command") {
      counts.commits! += trace.commits.filter((commit) => commit.call === call).length
      if (call.unfinished) counts.unfinished!++
    }
    operation.acted ||= acted(trace, call)
    if (exit === undefined || Exit.hasInterrupts(exit)) return
    counts[Exit.isSuccess(exit) ? "succeeded" : "failed"]++
    const error = Exit.isFailure(exit) ? Cause.squash(exit.cause) : undefined
    const invalid = error instanceof CacheError && ["InvalidKey", "InvalidValue"].includes(error.reason._tag)
    if (invalid || Exit.hasDies(exit)) operation.broke = { defect: error }
    else operation.sound = true
    if (Exit.isFailure(exit) && !(error instanceof CacheError)) operation.failed = { error }
    if (step.do === "query" && Exit.isSuccess(exit)) this.valued = true
    else if (step.do === "query") this.queryError = error
  }

  /** Refuses a check that would have passed whatever the application's caching does. */
  demandExercise(): void {
    const { runs, answered, commits, hits } = this.report
    const refuse = (what: string, advice: string) => {
      throw new Unfit(`in ${runs} ${runs === 1 ? "run" : "runs"} ${what}, which proves nothing. ${advice}`)
    }
    for (const { kind, name, sound, broke } of this.operations) {
      if (broke && !sound) refuse(`the ${kind} "${name}" always broke`, `It ended with ${show(broke.defect, 500)}`)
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
    for (const { kind, name, counts, failed, acted } of this.operations) {
      if (acted) continue
      const tallies = `Its counts are ${JSON.stringify(counts)}.`
      if (counts.succeeded > 0) {
        refuse(
          `the ${kind} "${name}" neither updated the data nor used a cache`,
          `${tallies} A fiber of forkChild or forkScoped ends with its command, and any other is followed for ten minutes.`,
        )
      }
      if (failed) {
        refuse(
          `the ${kind} "${name}" always failed`,
          `${tallies} Give it inputs and data with which it can succeed, or raise runs. It ended with ${show(failed.error, 500)}`,
        )
      }
    }
  }
}
