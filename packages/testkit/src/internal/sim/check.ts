import { Options } from "@seawall/core"
import { Data, Effect } from "effect"
import fc from "fast-check"
import type { History } from "../../History.ts"
import type { Scenario } from "../../Scenario.ts"
import { type Law, promised } from "../laws/catalogue.ts"
import type { Finding } from "../laws/evidence.ts"
import { timeline } from "../timeline.ts"
import { type Coverage, coverageOf, type Report } from "./coverage.ts"
import { scenarios } from "./scenarios.ts"
import { simplify } from "./simplify.ts"
import { type Simulation, simulate } from "./simulate.ts"
import { type Prepared, prepare, type Subject } from "./subject.ts"

/** The runs between two turns of the real event loop. */
const BATCH = 25
/** The most runs that fast-check spends on shrinking, before single steps are tried. */
const SHRINK_RUNS = 300

/** A law was broken. The message holds the seed, what went wrong, and the timeline. */
export class LawViolation<Run = Scenario> extends Data.TaggedError("LawViolation")<{
  readonly law: string
  /** The seed of the check, and which of its runs failed, from 1. Both are missing after a `replay`. */
  readonly seed: number | undefined
  readonly run: number | undefined
  /** What went wrong, in a sentence. */
  readonly finding: string
  /** The smallest scenario found that breaks the law. `Laws.replay` or `Laws.replayApp` runs it again. */
  readonly scenario: Run
  readonly timeline: string
}> {
  override get message(): string {
    const origin = this.seed === undefined ? "" : ` (seed ${this.seed}, run ${this.run})`
    return `Law "${this.law}" is broken${origin}: ${this.finding}\n\n${this.timeline}`
  }
}

/** Options of `replay`. */
export interface ReplayOptions<R = never> extends Subject<R> {
  /** By default, all that the cache's strategies promise. A function is given those, to add to or choose from. */
  readonly laws?: ReadonlyArray<Law> | ((promised: ReadonlyArray<Law>) => ReadonlyArray<Law>) | undefined
}

/** Options of `check`. */
export interface CheckOptions<R = never> extends ReplayOptions<R> {
  /** How many scenarios to run. 500 by default. */
  readonly runs?: number | undefined
  /** The same seed gives the same scenarios. 1 by default. */
  readonly seed?: number | undefined
  /** False reports the first scenario that fails as it is, which is quicker. */
  readonly shrink?: boolean | undefined
}

const lawsFor = ({ laws = (all) => all }: ReplayOptions<unknown>, history: History): ReadonlyArray<Law> => {
  const chosen = typeof laws === "function" ? laws(promised(history.strategies)) : laws
  return chosen.length > 0 ? chosen : Options.refuse("Laws: laws", "at least one law", chosen)
}

const firstBroken = (laws: ReadonlyArray<Law>, history: History) => {
  for (const law of laws) {
    const finding = law.check(history)
    if (finding !== undefined) return { law, finding }
  }
  return undefined
}

const violation = (law: Law, finding: Finding, history: History, scenario: Scenario, seed?: number, run?: number) => {
  // The feed has no lane, so a delay of it that survived shrinking would be a cause that the reader cannot see.
  const feed = scenario.feedMs ? `The feed takes up to ${scenario.feedMs} ms to reach a node.\n` : ""
  const drawn = feed + timeline(history, { key: finding.key, to: finding.to ?? history.ended })
  return new LawViolation({ law: law.name, seed, run, finding: finding.message, scenario, timeline: drawn })
}

/** Runs one scenario, such as a violation's, and gives its history if the laws hold. */
export const replay = <R = never>(
  scenario: Scenario,
  options: ReplayOptions<R> = {},
): Effect.Effect<History, LawViolation, R> =>
  Effect.flatMap(prepare(options), (subject) => {
    const { history } = simulate(subject, scenario)
    const broken = firstBroken(lawsFor(options, history), history)
    return broken ? Effect.fail(violation(broken.law, broken.finding, history, scenario)) : Effect.succeed(history)
  })

/** Runs one batch, and gives the law that broke with the scenario that fast-check shrank. */
const search = (
  subject: Prepared,
  options: CheckOptions<unknown>,
  parameters: { readonly seed: number; readonly numRuns: number },
  onPass: (simulation: Simulation, laws: ReadonlyArray<Law>) => void,
) => {
  let law: Law | undefined
  let shrinks = 0
  const holds = (scenario: Scenario) => {
    if (law !== undefined) {
      return ++shrinks > SHRINK_RUNS || law.check(simulate(subject, scenario).history) === undefined
    }
    const simulation = simulate(subject, scenario)
    const laws = lawsFor(options, simulation.history)
    law = firstBroken(laws, simulation.history)?.law
    if (law === undefined) onPass(simulation, laws)
    return law === undefined
  }
  const endOnFailure = options.shrink === false
  const result = fc.check(fc.property(scenarios, holds), { ...parameters, unbiased: true, endOnFailure })
  if (!result.failed) return undefined
  if (law === undefined) throw result.errorInstance
  return { law, scenario: result.counterexample![0] }
}

/**
 * Runs the real engine as several nodes over one store, on virtual time and with faults, and judges each run.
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
export const check = <R = never>(options: CheckOptions<R> = {}): Effect.Effect<Report, LawViolation, R> =>
  Effect.gen(function* () {
    const runs = Options.integer("Laws.check: runs", options.runs ?? 500, 1)
    const seed = Options.integer("Laws.check: seed", options.seed ?? 1, 0)
    const subject = yield* prepare(options)
    const coverage: Record<string, number> = {}
    const report = { seed, runs: 0, laws: [] as ReadonlyArray<string>, calls: 0, lookups: 0, virtualMs: 0 }
    const count = (simulation: Simulation, laws: ReadonlyArray<Law>) => {
      report.runs++
      report.laws = laws.map(({ name }) => name)
      report.calls += simulation.history.calls.length
      report.lookups += simulation.history.lookups.length
      report.virtualMs += Math.floor(simulation.history.ended)
      for (const [name, met] of Object.entries(coverageOf(simulation))) coverage[name] = (coverage[name] ?? 0) + +met
    }

    while (report.runs < runs) {
      const batchSeed = fc.hash(`${seed} ${report.runs}`)
      const found = search(subject, options, { seed: batchSeed, numRuns: Math.min(BATCH, runs - report.runs) }, count)
      if (found !== undefined) {
        const { law } = found
        const fails = (scenario: Scenario) => law.check(simulate(subject, scenario).history) !== undefined
        const scenario = options.shrink === false ? found.scenario : simplify(found.scenario, fails)
        const { history } = simulate(subject, scenario)
        const finding = law.check(history)
        if (finding !== undefined) return yield* violation(law, finding, history, scenario, seed, report.runs + 1)
        const advice = "A strategy or a law keeps state between runs, or takes time or randomness from outside Effect."
        return yield* Effect.die(
          new Error(`Law "${law.name}" broke, but not when its scenario was run again. ${advice}`),
        )
      }
      yield* Effect.yieldNow
    }
    return { ...report, coverage: coverage as Record<keyof Coverage, number> }
  })
