import { Store, Strategy } from "@seawall/core"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { CallStep, Scenario, Step } from "../../App.ts"
import type { FaultStep } from "../../Scenario.ts"
import { FEED_LAG_MS } from "../laws/bounds.ts"
import { Node } from "../sim/node.ts"
import { Server } from "../sim/server.ts"
import { nodeNamed, strike } from "../sim/strike.ts"
import { World } from "../sim/world.ts"
import { DatabaseServer } from "./database.ts"
import { observed, observer } from "./observer.ts"
import { OWN_STORE_ADVICE, type Subject, stepText, stuck, Unfit } from "./subject.ts"
import { type Call, CurrentCall, Trace } from "./trace.ts"
import { copy } from "./values.ts"

/** How long a node gets to start, and the calls to end after the last step. */
export const GRACE_MS = 600_000

/** How often the queries are asked again after a commit that came later than its command's end. */
const LATE_ROUNDS = 3

/** The commands for which some fiber still works. */
const atWork = (nodes: Iterable<Node<CallStep>>): Array<Call> =>
  Array.from(nodes)
    .flatMap(({ life }) => Array.from(life?.process.fibers ?? []))
    .flatMap((fiber) => (fiber.getRef(Strategy.CurrentLoad) ? [] : (fiber.getRef(CurrentCall) ?? [])))
    .filter(({ step }) => step.do === "command")

/** Runs one scenario from start to end, synchronously. The same scenario always gives the same trace. */
export const simulate = (subject: Subject, scenario: Scenario): Trace => {
  const world = new World({ ...scenario, steps: scenario.steps.filter((step) => "byMs" in step) }, subject.services)
  const { loop, host } = world
  const server = new Server(world)
  const trace = new Trace(copy(subject.app.data()))
  const database = new DatabaseServer(world, trace)
  const keys = new Set<string>()
  /** For each node, the fault that waits for its next commit. */
  const armed = new Map<string, FaultStep>()

  const makeNode = (node: string, skewMs: number) => {
    const now = () => ({ node, at: loop.stamp() })
    const onCommit = () => {
      const fault = armed.get(node)
      if (armed.delete(node)) strike(world, server, nodes, fault!)
    }
    const boot: ConstructorParameters<typeof Node<CallStep>>[2] = (process, store) => {
      const running = new Set<() => void>()
      let paceMs = 1
      const db = database.connect({ node, process, paceMs: () => paceMs, onCommit })
      const built = subject.build(
        db,
        observed(store, trace, now, (key) => keys.add(key)),
        [observer(trace, now)],
      )
      const build = Effect.map(built, (perform) => (step: CallStep, onEnd: () => void) => {
        const call: Call = { number: trace.calls.length + 1, step, began: loop.stamp(), ended: Infinity }
        trace.calls.push(call)
        paceMs = step.dbMs ?? 1
        const fiber = Effect.runForkWith(process.context)(Effect.provideService(perform(step), CurrentCall, call))
        const cancel = () => fiber.interruptUnsafe()
        running.add(cancel)
        if (step.cancelAfter !== undefined) process.after(step.cancelAfter, cancel)
        fiber.addObserver((exit) => {
          Object.assign(call, { exit, ended: loop.stamp() })
          running.delete(cancel)
          onEnd()
        })
      })
      return { build, running }
    }
    return new Node(world, server, boot, node, skewMs)
  }
  const { skewMs = 0 } = scenario
  const nodes: ReadonlyMap<string, Node<CallStep>> = new Map(
    scenario.nodes.map((name, index) => [name, makeNode(name, [skewMs, -skewMs][index] ?? 0)]),
  )

  const perform = (step: Step) => {
    if ("name" in step) return nodeNamed(nodes, step.node).call(step)
    if ("atCommit" in step) return void armed.set(step.node, step)
    if (step.do === "flush") {
      return keys.forEach((key) => {
        strike(world, server, nodes, { do: "evictAll", key })
        server.evictIn(Store.TAGS, key, "all")
      })
    }
    strike(world, server, nodes, step)
  }

  const idle = () => Array.from(nodes.values()).every((node) => node.idle)
  for (const node of nodes.values()) node.start()
  loop.run(GRACE_MS, idle)
  if (!idle()) throw stuck("node never finished building")
  for (const step of scenario.steps) host.after(step.at, () => perform(step))
  const last = loop.now + Math.max(0, ...scenario.steps.map((step) => step.at))
  loop.run(last + GRACE_MS, () => loop.now >= last && idle())

  // What a command has forked may commit after the last step, where no query would see it.
  const lateCommits = () => trace.commits.filter(({ at, call }) => call !== undefined && at > call.ended).length
  const queries = trace.calls.flatMap(({ step }) => (step.do === "query" ? [step] : []))
  const deadline = loop.now + GRACE_MS
  for (let round = 0, judged = 0; round < LATE_ROUNDS; round++) {
    loop.run(deadline, () => lateCommits() > judged || atWork(nodes.values()).length === 0)
    if (lateCommits() === judged) break
    judged = lateCommits()
    const heardAt = loop.now + FEED_LAG_MS + 1
    host.after(FEED_LAG_MS + 1, () => {})
    loop.run(heardAt + GRACE_MS, () => loop.now >= heardAt && idle())
    const distinct = new Map(queries.map((step) => [`${step.node} ${stepText(step)}`, step]))
    for (const { node, name, input } of distinct.values()) perform({ at: loop.now, do: "query", node, name, input })
    loop.run(loop.now + GRACE_MS, idle)
  }
  for (const call of atWork(nodes.values())) call.unfinished = true

  if (trace.opened.size === 0 && trace.gets.length > 0) {
    throw new Unfit(`the cache "${trace.gets[0]!.cache}" is built on a store of the service's own. ${OWN_STORE_ADVICE}`)
  }
  trace.faults = world.faults
  trace.roundTripMs = world.roundTripMs
  for (const call of trace.calls) {
    const { step, began, exit } = call
    const defect = exit && Exit.isFailure(exit) && Cause.squash(exit.cause)
    if (defect instanceof Unfit) throw defect
    if (exit !== undefined) continue
    const crash = world.faults.find(
      (fault) => fault.kind === "crash" && fault.node === step.node && fault.began > began,
    )
    if (crash === undefined) throw stuck(`the ${step.do} ${stepText(step)} never ended`)
    call.ended = crash.began
  }
  return trace
}
