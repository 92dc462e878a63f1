import { Options } from "@seawall/core"
import { Effect } from "effect"
import type { History } from "../../History.ts"
import type { CallStep, FaultStep, Scenario } from "../../Scenario.ts"
import { Application } from "./calls.ts"
import { Node } from "./node.ts"
import { Server } from "./server.ts"
import { Client, LOAD_TIMEOUT_MS, type Prepared } from "./subject.ts"
import { World } from "./world.ts"

/** How long the calls get to end after the last step, and then the scopes to close. */
const GRACE_MS = 300_000

/** What one run gave. */
export interface Simulation {
  readonly history: History
  readonly seen: World["seen"]
}

export const nodeNamed = <N>(nodes: ReadonlyMap<string, N>, name: string): N =>
  nodes.get(name) ?? Options.refuse("A step's node", `one of ${[...nodes.keys()].join(", ")}`, name)

/** Lets a fault strike. */
export const strike = <Step>(
  world: World,
  server: Server,
  nodes: ReadonlyMap<string, Node<Step>>,
  step: FaultStep,
): void => {
  const { now } = world.loop
  const named = (name: string) => nodeNamed(nodes, name)
  const instant = (fault: Parameters<World["fault"]>[0]) => {
    const open = world.fault(fault)
    open.ended = open.began
  }
  const cut = ({ wire, life }: Node<Step>, millis: number) => {
    wire.cutUntil = Math.max(wire.cutUntil, now + millis)
    life?.connection.disturb()
  }

  switch (step.do) {
    case "crash":
    case "stop":
    case "pause":
      return named(step.node)[step.do](step.ms)
    case "partition":
      return cut(named(step.node), step.ms)
    case "outage":
      return nodes.forEach((node) => cut(node, step.ms))
    case "feedLoss": {
      const { wire } = named(step.node)
      wire.silentUntil = Math.max(wire.silentUntil, now + step.ms)
      return void world.fault({ kind: "feedLoss", node: step.node, ended: now + step.ms + 0.5 })
    }
    case "loseRequest":
    case "loseReply":
    case "delayRequest":
      named(step.node).wire.mishap = { fate: step.do, skip: step.skip, ms: "ms" in step ? step.ms : 0 }
      return
    case "failover":
    case "restart": {
      // Requests that were on their way, and a clear between its passes, still reach the new store.
      world.fault({ kind: step.do, ended: now + 4 * (world.scenario.latencyMs ?? 0) + 1 })
      server.rollBack(step.ms)
      return nodes.forEach((node) => node.life?.connection.loseServer())
    }
    case "evictEntry":
    case "evictAll":
      instant({ kind: step.do === "evictAll" ? "eviction" : "entryLoss", key: step.key })
      return server.evict(step.key, step.do === "evictAll" ? "all" : "entry")
    case "evictFilter":
      instant({ kind: "filterLoss" })
      return server.evictFilter()
    case "edit":
      return void world.edit(step.key, step.deletes)
  }
}

/** Runs one scenario from start to end, synchronously. The same scenario always gives the same history. */
export const simulate = (subject: Prepared, scenario: Scenario): Simulation => {
  const world = new World(scenario, subject.services)
  const { loop, host } = world
  const server = new Server(world)
  const { skewMs = 0, latencyMs = 0 } = scenario
  let strategies: History["strategies"] = []
  const makeNode = (name: string, skew: number) =>
    new Node<CallStep>(
      world,
      server,
      (process, store) => {
        const application = new Application(world, process, name)
        const build = Effect.map(Effect.provideService(subject.build(store), Client, application.client), (cache) => {
          strategies = cache.strategies
          return (step: CallStep, onEnd: () => void) => application.call(cache, step, onEnd)
        })
        return { build, running: application.running }
      },
      name,
      skew,
    )
  const nodes = new Map(scenario.nodes.map((name, index) => [name, makeNode(name, [skewMs, -skewMs][index] ?? 0)]))
  const all = [...nodes.values()]
  for (const node of all) node.start()
  loop.run(GRACE_MS, () => all.every((node) => node.idle))
  if (!all.every((node) => node.idle)) {
    throw new Error(
      "The simulated cache was not built: a strategy's hooks wait for ever, or for a Promise or real I/O.",
    )
  }

  const start = loop.now
  for (const step of scenario.steps) {
    host.after(step.at, () =>
      "keys" in step ? nodeNamed(nodes, step.node).call(step) : strike(world, server, nodes, step),
    )
  }
  const last = start + Math.max(0, ...scenario.steps.map((step) => step.at))
  loop.run(last + GRACE_MS, () => loop.now >= last && all.every((node) => node.idle))

  // A call that has not ended by now never will, and must not be tidied away by the cancellation that follows.
  const ended = loop.stamp()
  const calls = world.calls.map((call) => ({ ...call }))
  for (const node of all) node.stop(Infinity)
  loop.run(loop.now + GRACE_MS, () => all.every((node) => node.life === undefined))
  for (const [name, { life }] of nodes) if (life) world.leaks.push({ node: name, at: loop.stamp(), kind: "fiber" })

  const { lookups, revisions, faults, leaks, seen } = world
  const history: History = {
    strategies,
    ttlMs: subject.ttlMs,
    loadTimeoutMs: LOAD_TIMEOUT_MS,
    roundTripMs: 2 * latencyMs,
    skewMs: 2 * Math.abs(skewMs),
    ended,
    calls,
    lookups,
    revisions,
    faults,
    leaks,
  }
  return { history, seen }
}
