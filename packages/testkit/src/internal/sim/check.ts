import { Options } from "@seawall/core"
import * as Effect from "effect/Effect"
import fc from "fast-check"
import type { History } from "../../History.ts"
import type { Scenario, Step } from "../../Scenario.ts"
import { type Law, promised } from "../laws/catalogue.ts"
import { eventsOf } from "../show/timeline.ts"
import { type LawViolation, unseenCauses, violationOf } from "../show/violation.ts"
import { type Coverage, coverageOf, type Report } from "./coverage.ts"
import { Exercise } from "./exercise.ts"
import type { KeyType } from "./keys.ts"
import { watchingOutside } from "./outside.ts"
import { scenarios } from "./scenarios.ts"
import { simplify } from "./simplify.ts"
import { type Simulation, simulate } from "./simulate.ts"
import { type Prepared, prepare, type Subject } from "./subject.ts"

/** The runs between two turns of the real event loop. */
const BATCH = 25
/** The most runs that fast-check spends on shrinking, before single steps are tried. */
const SHRINK_RUNS = 300

/** Options of `replay`. */
export interface ReplayOptions<R = never, T extends KeyType = "string"> extends Subject<R, T> {
  /** By default, all that the cache's strategies promise. A function is given those, to add to or choose from. */
  readonly laws?: ReadonlyArray<Law> | ((promised: ReadonlyArray<Law>) => ReadonlyArray<Law>) | undefined
}

/** Options of `check`. */
export interface CheckOptions<R = never, T extends KeyType = "string"> extends ReplayOptions<R, T> {
  /** How many scenarios to run. 500 by default. */
  readonly runs?: number | undefined
  /** The same seed gives the same scenarios. 1 by default. */
  readonly seed?: number | undefined
  /** False reports the first scenario that fails as it is, which is quicker. */
  readonly shrink?: boolean | undefined
}

const lawsFor = (
  { laws = (all) => all }: Pick<ReplayOptions, "laws">,
  { histories }: Simulation,
): ReadonlyArray<Law> => {
  const chosen = typeof laws === "function" ? laws(promised(histories[0].strategies)) : laws
  return chosen.length > 0 ? chosen : Options.refuse("Laws: laws", "at least one law", chosen)
}

/** The first of these laws that one of a run's caches breaks. */
const firstBroken = (laws: ReadonlyArray<Law>, { histories }: Simulation) => {
  for (const law of laws) {
    for (const history of histories) {
      const finding = law.check(history)
      if (finding !== undefined) return { law, finding, history, second: history !== histories[0] }
    }
  }
  return undefined
}

type Broken = NonNullable<ReturnType<typeof firstBroken>>

/** Whether the law holds once the cache's other keys are left alone. A timeline of one key would then hide the cause. */
const takesOtherKeys = (subject: Prepared, { law, finding: { key }, second }: Broken, scenario: Scenario) => {
  if (key === undefined) return false
  const steps = scenario.steps.flatMap((step): Array<Step> => {
    if ((("cache" in step && step.cache) || "first") !== (second ? "second" : "first")) return [step]
    if (step.do === "edit") return step.key === key ? [step] : []
    if (!("keys" in step) || step.do === "invalidateAll" || step.keys.every((each) => each === key)) return [step]
    return step.keys.includes(key) ? [{ ...step, keys: [key] }] : []
  })
  if (scenario.steps.every((step) => steps.includes(step))) return false
  return firstBroken([law], simulate(subject, { ...scenario, steps })) === undefined
}

const violation = (subject: Prepared, broken: Broken, scenario: Scenario, seed?: number, run?: number) => {
  const { law, finding, history, second } = broken
  const { remark } = watchingOutside(() => simulate(subject, scenario))
  const widened = takesOtherKeys(subject, broken, scenario)
  const events = eventsOf(history, { key: widened ? undefined : finding.key, to: finding.to ?? history.ended })
  const { lines } = events
  const notes = widened
    ? ["The law holds without the steps on other keys, so those are shown too.", ...events.notes]
    : events.notes
  const breach =
    lines.findLast(({ at }) => at === finding.to) ?? lines.find(({ at }) => at === finding.from) ?? lines.at(-1)
  const story = { notes: [...unseenCauses(scenario, second), ...notes], lines, breach }
  return violationOf({ law: law.name, seed, run, finding: finding.message + remark, scenario }, story)
}

/** Runs one scenario, such as a violation's, and gives its first cache's history if the laws hold. */
export const replay = <R = never, T extends KeyType = "string">(
  scenario: Scenario,
  options: ReplayOptions<R, T> = {},
): Effect.Effect<History, LawViolation, R> =>
  Effect.flatMap(prepare(options), (subject) => {
    const simulation = simulate(subject, scenario)
    const broken = firstBroken(lawsFor(options, simulation), simulation)
    return broken ? Effect.fail(violation(subject, broken, scenario)) : Effect.succeed(simulation.histories[0])
  })

/** Runs one batch, and gives the law that broke with the scenario that fast-check shrank. */
const search = (
  subject: Prepared,
  arbitrary: fc.Arbitrary<Scenario>,
  options: Pick<CheckOptions, "laws" | "shrink">,
  parameters: { readonly seed: number; readonly numRuns: number },
  onPass: (simulation: Simulation, laws: ReadonlyArray<Law>) => void,
) => {
  let law: Law | undefined
  let shrinks = 0
  const holds = (scenario: Scenario) => {
    if (law !== undefined) {
      return ++shrinks > SHRINK_RUNS || firstBroken([law], simulate(subject, scenario)) === undefined
    }
    const simulation = simulate(subject, scenario)
    const laws = lawsFor(options, simulation)
    law = firstBroken(laws, simulation)?.law
    if (law === undefined) onPass(simulation, laws)
    return law === undefined
  }
  const endOnFailure = options.shrink === false
  const result = fc.check(fc.property(arbitrary, holds), { ...parameters, unbiased: true, endOnFailure })
  if (!result.failed) return undefined
  if (law === undefined) throw result.errorInstance
  return { law, scenario: result.counterexample![0] }
}

/**
 * Runs the real engine as several nodes over one store, on virtual time and with faults, and judges each run. It dies
 * if the cache cannot be simulated, or if the runs exercised nothing.
 *
 * @example
 * ```ts
 * import { withDistributedMutex } from "@seawall/core"
 * import { Laws } from "@seawall/testkit"
 * import { Effect } from "effect"
 *
 * await Effect.runPromise(Laws.check({ pipeline: (base) => base.pipe(withDistributedMutex()), runs: 100 }))
 * ```
 */
export const check = <R = never, T extends KeyType = "string">(
  options: CheckOptions<R, T> = {},
): Effect.Effect<Report, LawViolation, R> =>
  Effect.gen(function* () {
    const runs = Options.integer("Laws.check: runs", options.runs ?? 500, 1)
    const seed = Options.integer("Laws.check: seed", options.seed ?? 1, 0)
    const subject = yield* prepare(options)
    const arbitrary = scenarios(subject)
    const exercise = new Exercise()
    const coverage: Record<string, number> = {}
    const report = { seed, runs: 0, laws: [] as ReadonlyArray<string>, calls: 0, lookups: 0, virtualMs: 0 }
    const count = (simulation: Simulation, laws: ReadonlyArray<Law>) => {
      report.runs++
      report.laws = laws.map(({ name }) => name)
      for (const { calls, lookups } of simulation.histories) {
        report.calls += calls.length
        report.lookups += lookups.length
      }
      report.virtualMs += Math.floor(simulation.histories[0].ended)
      exercise.add(simulation)
      for (const [name, met] of Object.entries(coverageOf(simulation))) coverage[name] = (coverage[name] ?? 0) + +met
    }

    while (report.runs < runs) {
      const batchSeed = fc.hash(`${seed} ${report.runs}`)
      const found = search(
        subject,
        arbitrary,
        options,
        { seed: batchSeed, numRuns: Math.min(BATCH, runs - report.runs) },
        count,
      )
      if (found !== undefined) {
        const { law } = found
        const fails = (scenario: Scenario) => firstBroken([law], simulate(subject, scenario)) !== undefined
        const scenario = options.shrink === false ? found.scenario : simplify(found.scenario, fails)
        const broken = firstBroken([law], simulate(subject, scenario))
        if (broken !== undefined) return yield* violation(subject, broken, scenario, seed, report.runs + 1)
        const advice = "A strategy or a law keeps state between runs, or takes time or randomness from outside Effect."
        return yield* Effect.die(
          new Error(`Law "${law.name}" broke, but not when its scenario was run again. ${advice}`),
        )
      }
      yield* Effect.yieldNow
    }
    exercise.demand(subject)
    return { ...report, coverage: coverage as Record<keyof Coverage, number> }
  })
