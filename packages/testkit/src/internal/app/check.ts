import { type CacheStore, Options } from "@seawall/core"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import fc from "fast-check"
import type { App, Report, Scenario, Settings } from "../../App.ts"
import { type LawViolation, violationOf } from "../show/violation.ts"
import { explain } from "./explain.ts"
import { judge } from "./judge.ts"
import { FAULT_NAMES, scenarios } from "./scenarios.ts"
import { shrink } from "./shrink.ts"
import { simulate } from "./simulate.ts"
import { type AnyApp, isArbitrary, prepare, type Subject, Unfit } from "./subject.ts"
import { Tally } from "./tally.ts"

/** The runs between two turns of the real event loop. */
const BATCH = 25
/** The most runs that fast-check spends on shrinking inputs. */
const SHRINK_RUNS = 200

/** What `node` needs beyond what each simulated process gives it. */
type Outside<R> = Exclude<R, CacheStore | Scope.Scope>

const subjectOf = <R>(app: object): Effect.Effect<Subject, never, R> =>
  Effect.map(Effect.context<R>(), (services) => prepare(app as AnyApp, services as Subject["services"]))

/** Runs and judges one scenario. Gives its violation, or else adds it to the tally. */
const attempt = (subject: Subject, scenario: Scenario, tally?: Tally, seed?: number, run?: number) => {
  const trace = simulate(subject, scenario)
  const verdict = judge(subject, trace)
  const { wrong } = verdict
  if (wrong === undefined) return void tally?.add(trace, verdict)
  return () => {
    const { finding, story } = explain(scenario, trace, wrong)
    return violationOf({ law: "freshness", seed, run, scenario, finding }, story)
  }
}

/** Runs one batch, and gives the scenario that failed, with its inputs shrunk. */
const search = (subject: Subject, arbitrary: fc.Arbitrary<Scenario>, tally: Tally, seed: number, numRuns: number) => {
  const { commands, queries } = subject.app
  const endOnFailure = ![...Object.values(commands), ...Object.values(queries)].some(({ input }) => isArbitrary(input))
  let shrinks: number | undefined
  let thrown: { readonly defect: unknown } | undefined
  const holds = (scenario: Scenario) => {
    if (thrown !== undefined) return true
    try {
      if (shrinks !== undefined) return ++shrinks > SHRINK_RUNS || attempt(subject, scenario) === undefined
      if (attempt(subject, scenario, tally) !== undefined) shrinks = 0
      return shrinks === undefined
    } catch (defect) {
      // fast-check would take it for a counterexample, and shrink it.
      thrown = { defect }
      return true
    }
  }
  const result = fc.check(fc.property(arbitrary, holds), { seed, numRuns, endOnFailure })
  if (thrown !== undefined) throw thrown.defect
  return result.counterexample?.[0]
}

/**
 * Runs an application's commands and queries on several simulated nodes, under faults, and checks that each query
 * answers as it would with no cache. It dies if the application cannot be simulated, or if the runs exercised nothing.
 *
 * @example
 * ```ts
 * import { Pipeline } from "@seawall/core"
 * import { Laws } from "@seawall/testkit"
 * import { Effect, Schema } from "effect"
 *
 * export const check = Laws.checkApp({
 *   data: () => ({ price: 1 }),
 *   node: (db) => {
 *     const lookup = () => db.read((data) => data.price)
 *     const prices = Pipeline.make({ name: "price", value: Schema.Int, ttl: "1 hour", lookup })
 *     return Effect.map(Pipeline.build(prices), (cache) => ({ db, cache }))
 *   },
 *   commands: { raise: { run: ({ db, cache }) => cache.write("tea", db.update((data) => data.price++)) } },
 *   queries: { price: { run: ({ cache }) => cache.get("tea") } },
 * })
 * ```
 */
export const checkApp = <Data, Service, const Commands, const Queries, R = never>(
  options: App<Data, Service, Commands, Queries, R> & Settings,
): Effect.Effect<Report, LawViolation<Scenario>, Outside<R>> =>
  Effect.gen(function* () {
    const runs = Options.integer("Laws.checkApp: runs", options.runs ?? 500, 1)
    const seed = Options.integer("Laws.checkApp: seed", options.seed ?? 1, 0)
    const { faults = FAULT_NAMES } = options
    if (!Array.isArray(faults)) Options.refuse("Laws.checkApp: faults", "a list", faults)
    for (const fault of faults) Options.oneOf("Laws.checkApp: each of faults", fault, FAULT_NAMES)
    const subject = yield* subjectOf<Outside<R>>(options)
    const arbitrary = scenarios(subject.app, faults)
    const tally = new Tally(subject.app)
    const { report } = tally

    while (report.runs < runs) {
      const found = search(
        subject,
        arbitrary,
        tally,
        fc.hash(`${seed} ${report.runs}`),
        Math.min(BATCH, runs - report.runs),
      )
      if (found !== undefined) {
        const scenario = shrink(found, (other) => attempt(subject, other) !== undefined)
        const violation = attempt(subject, scenario, undefined, seed, report.runs + 1)
        if (violation !== undefined) return yield* violation()
        throw new Unfit(
          "a query gave a wrong answer, but not when its scenario was run again. The application keeps state outside node, or takes time or randomness from outside Effect.",
        )
      }
      yield* Effect.yieldNow
    }
    tally.demandExercise()
    return report
  })

/** Runs one scenario of an application, such as a violation's, and reports on it if every query answered rightly. */
export const replayApp = <Data, Service, const Commands, const Queries, R = never>(
  scenario: Scenario,
  app: App<Data, Service, Commands, Queries, R> & Settings,
): Effect.Effect<Report, LawViolation<Scenario>, Outside<R>> =>
  Effect.flatMap(subjectOf<Outside<R>>(app), (subject) => {
    const tally = new Tally(subject.app)
    const violation = attempt(subject, scenario, tally)
    return violation === undefined ? Effect.succeed(tally.report) : Effect.fail(violation())
  })
