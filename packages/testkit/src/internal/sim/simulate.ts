import { Options } from "@seawall/core"
import * as Effect from "effect/Effect"
import type { History, Leak } from "../../History.ts"
import type { CacheName, CallStep, Scenario } from "../../Scenario.ts"
import { Application } from "./calls.ts"
import { Node } from "./node.ts"
import { Server } from "./server.ts"
import { nodeNamed, strike } from "./strike.ts"
import { type Built, LOAD_TIMEOUT_MS, NAMESPACES, type Prepared, versionOf } from "./subject.ts"
import { World } from "./world.ts"

/** How long the calls get to end after the last step, and then the scopes to close. */
const GRACE_MS = 300_000

/** What one run gave. */
export interface Simulation {
  /** The first cache's, and the second's if the scenario has one. */
  readonly histories: readonly [History, ...Array<History>]
  readonly seen: World["seen"]
}

const cachesOf = ({ steps }: Scenario): ReadonlyArray<CacheName> => {
  const named = steps.map((step) =>
    "both" in step && step.both ? "second" : ("cache" in step && step.cache) || "first",
  )
  for (const name of named) Options.oneOf("A step's cache", name, ["first", "second"])
  return named.includes("second") ? ["first", "second"] : ["first"]
}

/** A fiber does not say whose it is. It is put down to the cache whose lookup was still running, and else to the first. */
const ownerOf = ({ tables, faults }: World, { node, at }: Leak): CacheName => {
  const restarts = faults.filter((fault) => fault.node === node && (fault.kind === "crash" || fault.kind === "stop"))
  const started = Math.max(0, ...restarts.flatMap(({ ended = Infinity }) => (ended < at ? [ended] : [])))
  const running = tables.second.lookups.some(
    (lookup) => lookup.node === node && started < lookup.began && lookup.began < at && lookup.ended === undefined,
  )
  return running ? "second" : "first"
}

/** Runs one scenario from start to end, synchronously. The same scenario always gives the same histories. */
export const simulate = (subject: Prepared, scenario: Scenario): Simulation => {
  const world = new World(scenario, subject.services)
  const { loop, host } = world
  const server = new Server(world)
  const { skewMs = 0, upgraded } = scenario
  const caches = cachesOf(scenario)
  for (const step of scenario.steps) if ("keys" in step) step.keys.forEach(subject.naming.keyOf)
  let built: Built | undefined
  const makeNode = (name: string, skew: number) =>
    new Node<CallStep>(
      world,
      server,
      (process, store) => {
        const application = new Application(world, subject, process, name, caches)
        const build = Effect.map(application.build(store), () => {
          built = application.site("first").built
          return (step: CallStep, onEnd: () => void) => application.call(step, onEnd)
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
      "keys" in step ? nodeNamed(nodes, step.node).call(step) : strike(world, server, nodes, step, built?.idOf),
    )
  }
  const last = start + Math.max(0, ...scenario.steps.map((step) => step.at))
  loop.run(last + GRACE_MS, () => loop.now >= last && all.every((node) => node.idle))

  // A call that has not ended by now never will, and must not be tidied away by the cancellation that follows.
  const ended = loop.stamp()
  const calls = caches.map((name) => world.tables[name].calls.map((call) => (call.nested ? call : { ...call })))
  for (const node of all) node.stop(Infinity)
  loop.run(loop.now + GRACE_MS, () => all.every((node) => node.life === undefined))
  for (const [name, { life }] of nodes) if (life) world.leaks.push({ node: name, at: loop.stamp(), kind: "fiber" })

  const historyOf = (name: CacheName, index: number): History => {
    const { lookups, revisions } = world.tables[name]
    const names = new Map([...new Set(revisions.map(({ key }) => key))].map((key) => [built?.idOf(key), key]))
    return {
      strategies: built?.cache.strategies ?? [],
      ttlMs: subject.ttlMs,
      ttlIsDeadline: scenario.ttlIsDeadline,
      loadTimeoutMs: scenario.loadTimeoutMs ?? LOAD_TIMEOUT_MS,
      versions:
        upgraded && Object.fromEntries(scenario.nodes.map((node) => [node, versionOf(upgraded.includes(node))])),
      roundTripMs: world.roundTripMs,
      feedMs: (scenario.feedMs ?? 0) + 1,
      skewMs: 2 * Math.abs(skewMs),
      ended,
      calls: calls[index]!,
      lookups,
      revisions,
      faults: world.faults,
      leaks: world.leaks.filter((leak) => ownerOf(world, leak) === name),
      store: server.events
        .get(NAMESPACES[name])
        ?.map((event) => ({ ...event, key: names.get(event.key) ?? event.key })),
    }
  }
  return { histories: [historyOf("first", 0), ...caches.slice(1).map((name) => historyOf(name, 1))], seen: world.seen }
}
