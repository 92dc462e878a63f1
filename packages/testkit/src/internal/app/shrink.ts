import type { Scenario, Step } from "../../App.ts"
import type * as Simulator from "../../Scenario.ts"
import { simplify } from "../sim/simplify.ts"

/** The simulator's own shrinker does the work. It sees each call as a get whose key is the call's place among the steps. */
const disguise = (step: Step, index: number): Simulator.Step => {
  if (step.do === "flush") return { at: step.at, do: "evictAll", key: "" }
  if (!("name" in step)) return step
  const { at, node, dbMs, cancelAfter } = step
  return {
    at,
    do: "get",
    node,
    keys: [`${index}`],
    ...(dbMs && { loadMs: dbMs }),
    ...(cancelAfter !== undefined && { cancelAfter }),
  }
}

const reveal = (step: Simulator.Step, originals: ReadonlyArray<Step>): Step => {
  if ("key" in step) return { at: step.at, do: "flush" }
  if (!("keys" in step)) return step
  const {
    dbMs: _dbMs,
    cancelAfter: _cancelAfter,
    ...call
  } = originals[Number(step.keys[0])] as Extract<Step, { name: string }>
  const { at, cancelAfter } = step
  return {
    ...call,
    at,
    ...("loadMs" in step && { dbMs: step.loadMs }),
    ...(cancelAfter !== undefined && { cancelAfter }),
  }
}

/** The same steps, with those of one node moved to the first. */
const merged = (scenario: Scenario, node: string): Scenario => {
  const nodes = scenario.nodes.filter((other) => other !== node)
  const steps = scenario.steps.map((step) =>
    "node" in step && step.node === node ? { ...step, node: nodes[0]! } : step,
  )
  return { ...scenario, nodes, steps }
}

/** A scenario that still fails, in which no step can be dropped or made plainer, and on as few nodes as will do. */
export const shrink = (scenario: Scenario, stillFails: (scenario: Scenario) => boolean): Scenario => {
  // The shrinker ends with a pass in which nothing helps, and most of that it has tried before.
  const passed = new Set<string>()
  const back = (other: Simulator.Scenario): Scenario => ({
    ...other,
    steps: other.steps.map((step) => reveal(step, scenario.steps)),
  })
  const fails = (other: Simulator.Scenario) => {
    const text = JSON.stringify(other)
    if (passed.has(text) || !other.steps.some((step) => "keys" in step)) return false
    return stillFails(back(other)) || !passed.add(text)
  }
  // Most scenarios fail without any of their settings, and trying that at once saves the shrinker many runs.
  const steps = scenario.steps.map(disguise)
  const plain = { nodes: scenario.nodes, steps }
  let least = back(simplify(fails(plain) ? plain : { ...scenario, steps }, fails))
  for (const node of least.nodes.slice(1)) {
    const fewer = merged(least, node)
    if (stillFails(fewer)) least = fewer
  }
  return least
}
