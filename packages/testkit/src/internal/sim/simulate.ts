import { "~limits" as limits, Store } from "@seawall/core"
import * as Effect from "effect/Effect"
import type { History, Leak, Source } from "../../History.ts"
import type { CacheName, CallStep, Scenario, Target } from "../../Scenario.ts"
import { Application, targetsOf } from "./calls.ts"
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

const targetsIn = ({ steps, recipes = [] }: Scenario): Set<Target> =>
  new Set([
    ...steps.flatMap((step) => ("keys" in step ? targetsOf(step) : step.do === "edit" ? [step.cache ?? "first"] : [])),
    ...recipes.flatMap(({ cache = "first", tags }): Array<Target> => (tags?.length ? [cache, "tags"] : [cache])),
  ])

/** A fiber does not say whose it is. It is put down to the cache whose lookup was still running, and else to the first. */
const ownerOf = ({ tables, faults }: World, { node, at }: Leak): CacheName => {
  const restarts = faults.filter((fault) => fault.node === node && (fault.kind === "crash" || fault.kind === "stop"))
  const started = Math.max(0, ...restarts.flatMap(({ ended = Infinity }) => (ended < at ? [ended] : [])))
  const running = tables.second.lookups.some(
    (lookup) => lookup.node === node && started < lookup.began && lookup.began < at && lookup.ended === undefined,
  )
  return running ? "second" : "first"
}

const run = (subject: Prepared, scenario: Scenario): Simulation => {
  const world = new World(scenario, subject.services)
  const { loop, host } = world
  const server = new Server(world)
  const { skewMs = 0, upgraded } = scenario
  const targets = targetsIn(scenario)
  const caches: ReadonlyArray<CacheName> = targets.has("second") ? ["first", "second"] : ["first"]
  const applications: Array<Application> = []
  for (const step of scenario.steps)
    if ("keys" in step && step.cache !== "tags") step.keys.forEach(subject.naming.keyOf)
  let built: Built | undefined
  const makeNode = (name: string, skew: number) =>
    new Node<CallStep>(
      world,
      server,
      (process, store) => {
        const application = new Application(world, subject, process, name, caches)
        const build = Effect.map(application.build(store), () => {
          applications.push(application)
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
  const [first, second, tags] = (["first", "second", "tags"] as const).map((name) =>
    world.tables[name].calls.map((call) => (call.nested ? call : { ...call })),
  )
  const calls = { first: first!, second: second!, tags: tags! }
  for (const node of all) node.stop(Infinity)
  loop.run(loop.now + GRACE_MS, () => all.every((node) => node.life === undefined))
  for (const [name, { life }] of nodes) if (life) world.leaks.push({ node: name, at: loop.stamp(), kind: "fiber" })
  if (world.brokenHook !== undefined) throw new Error(world.brokenHook)

  const sourceOf = (target: Target): Source => {
    const { revisions, lookups } = world.tables[target]
    const [namespace, idOf] = target === "tags" ? [Store.TAGS, Store.tagKey] : [NAMESPACES[target], built?.idOf]
    const names = new Map([...new Set(revisions.map(({ key }) => key))].map((key) => [idOf?.(key), key]))
    const store = server.events.get(namespace)?.map((event) => ({ ...event, key: names.get(event.key) ?? event.key }))
    return { calls: calls[target], revisions, lookups, store }
  }
  const strategies = built?.cache.strategies ?? []
  const staleFound = (name: CacheName) =>
    applications.reduce((sum, each) => sum + Effect.runSync(each.site(name).built.cache.stats).staleFound, 0)

  const historyOf = (name: CacheName): History => {
    const { lookups } = world.tables[name]
    return {
      strategies,
      ttlMs: subject.ttlMs,
      ttlIsDeadline: scenario.ttlIsDeadline,
      loadTimeoutMs: scenario.loadTimeoutMs ?? LOAD_TIMEOUT_MS,
      versions:
        upgraded && Object.fromEntries(scenario.nodes.map((node) => [node, versionOf(upgraded.includes(node))])),
      roundTripMs: world.roundTripMs,
      feedMs: (scenario.feedMs ?? 0) + 1,
      skewMs: 2 * Math.abs(skewMs),
      ended,
      replicaLagMs: scenario.replicaLagMs,
      holdMs: scenario.holdMs,
      batched: subject.batched || undefined,
      apart: (name === "second" && scenario.apart) || undefined,
      pastLimits: scenario.limits && true,
      staleFound: strategies.some(({ name }) => name === "audit") ? staleFound(name) : undefined,
      ...sourceOf(name),
      lookups,
      faults: world.faults,
      leaks: world.leaks.filter((leak) => ownerOf(world, leak) === name),
      tags: targets.has("tags") ? sourceOf("tags") : undefined,
      outer: name === "first" && targets.has("second") ? { lookups: world.tables.second.lookups } : undefined,
      inner: name === "second" && lookups.some(({ uses }) => uses) ? sourceOf("first") : undefined,
    }
  }
  return { histories: [historyOf("first"), ...caches.slice(1).map(historyOf)], seen: world.seen }
}

/** Runs one scenario from start to end, synchronously. The same scenario always gives the same histories. */
export const simulate = (subject: Prepared, scenario: Scenario): Simulation => {
  const usual = { ...limits }
  Object.assign(limits, scenario.limits)
  try {
    return run(subject, scenario)
  } finally {
    Object.assign(limits, usual)
  }
}
