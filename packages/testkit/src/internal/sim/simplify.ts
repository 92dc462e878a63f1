import type { Scenario, Step } from "../../Scenario.ts"

const OPTIONAL = [
  "cancelAfter",
  "lookup",
  "mutation",
  "deletes",
  "loadMs",
  "mutationMs",
  "uses",
  "cache",
  "proceeds",
  "writer",
  "via",
  "gapMs",
  "both",
  "goesOn",
  "invalidates",
  "distrustMs",
]
const SETTINGS = [
  "latencyMs",
  "feedMs",
  "scanMs",
  "skewMs",
  "seed",
  "upgraded",
  "loadTimeoutMs",
  "ttlIsDeadline",
  "recipes",
  "tagsFunction",
  "replicaLagMs",
  "resolver",
  "apart",
  "limits",
]
const DURATIONS = ["loadMs", "mutationMs", "cancelAfter", "ms", "gapMs", "byMs"]

const without = <T extends object>(object: T, field: string): T =>
  Object.fromEntries(Object.entries(object).filter(([name]) => name !== field)) as T

/** Smaller and rounder numbers to try in place of this one. */
const lower = (value: number): Array<number> =>
  [
    0,
    1,
    10,
    100,
    1_000,
    Math.floor(value / 1_000) * 1_000,
    Math.floor(value / 100) * 100,
    Math.floor(value / 10) * 10,
  ].filter((candidate, index, all) => candidate < value && all.indexOf(candidate) === index)

function* simplerSteps(step: Step): Generator<Step> {
  for (const field of OPTIONAL) if (field in step) yield without(step, field)
  if ("keys" in step && step.keys.length > 1) for (const key of step.keys) yield { ...step, keys: [key] }
  if (step.do === "getMany" && step.keys.length === 1) yield { ...step, do: "get" }
  if (step.do === "writeMany" && step.keys.length === 1) yield { ...step, do: "write" }
  if (step.do === "invalidateMany" && step.keys.length === 1) yield { ...step, do: "invalidate" }
  for (const [field, value] of Object.entries(step)) {
    if (DURATIONS.includes(field)) for (const smaller of lower(value)) yield { ...step, [field]: smaller }
  }
}

/** A race that a slow message decided can often be decided by a slow lookup instead, which a timeline shows. */
function* withoutLatency(scenario: Scenario): Generator<Scenario> {
  const { steps, latencyMs } = scenario
  if (latencyMs === undefined || steps.length > 8) return
  for (const [index, step] of steps.entries()) {
    if (step.do !== "get" && step.do !== "getMany" && step.do !== "refresh") continue
    for (const later of steps.slice(index + 1)) {
      const slower = steps.with(index, { ...step, loadMs: later.at - step.at + 1 })
      yield { ...without(scenario, "latencyMs"), steps: slower }
    }
  }
}

function* simpler(scenario: Scenario): Generator<Scenario> {
  const { steps, nodes, recipes = [] } = scenario
  for (let size = steps.length; size >= 1; size >>= 1) {
    for (let start = 0; start < steps.length; start += size) yield { ...scenario, steps: steps.toSpliced(start, size) }
  }
  for (const field of SETTINGS) if (field in scenario) yield without(scenario, field)
  // A replica with no hold breaks freshness by itself, which would hide the fault that was found.
  if ("holdMs" in scenario && !scenario.replicaLagMs) yield without(scenario, "holdMs")
  for (const name of Object.keys(scenario.limits ?? {})) yield { ...scenario, limits: without(scenario.limits!, name) }
  for (const index of recipes.keys()) yield { ...scenario, recipes: recipes.toSpliced(index, 1) }
  if (steps.some((step) => "cache" in step)) yield { ...scenario, steps: steps.map((step) => without(step, "cache")) }
  yield* withoutLatency(scenario)
  for (const idle of nodes.filter((node) => !steps.some((step) => "node" in step && step.node === node))) {
    if (nodes.length > 1) yield { ...scenario, nodes: nodes.filter((node) => node !== idle) }
  }
  for (const [index, step] of steps.entries()) {
    for (const other of simplerSteps(step)) yield { ...scenario, steps: steps.with(index, other) }
    const gap = step.at - (steps[index - 1]?.at ?? 0)
    for (const cut of lower(gap).map((smaller) => gap - smaller)) {
      yield { ...scenario, steps: steps.map((each, at) => (at < index ? each : { ...each, at: each.at - cut })) }
    }
  }
}

/**
 * Finishes what fast-check began. That shrinks moves, such as a whole stampede, and this shrinks single steps until
 * none can be dropped or made plainer.
 */
export const simplify = (scenario: Scenario, stillFails: (scenario: Scenario) => boolean): Scenario => {
  let current = scenario
  for (let before: Scenario | undefined; before !== current; ) {
    before = current
    // What failed to help is not tried again until the next pass, or a long scenario would take quadratic time.
    for (let index = 0, candidates = [...simpler(current)]; index < candidates.length; ) {
      if (stillFails(candidates[index]!)) candidates = [...simpler((current = candidates[index]!))]
      else index++
    }
  }
  return current
}
