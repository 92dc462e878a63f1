import { Options } from "@seawall/core"
import { type History, Laws } from "@seawall/testkit"
import { Array, Effect, Fiber, Random, Scope } from "effect"
import type { CacheSpec } from "../harness/calls.ts"
import { judgedLookups, judgedReads, type Share } from "./coverage.ts"
import type { Faults, Stage } from "./faults.ts"
import { heapGrowth, MAX_GROWTH_BYTES } from "./heapGrowth.ts"
import { type Node, startNode } from "./Node.ts"
import { Recorder, ROUND_TRIP_MS } from "./Recorder.ts"
import { type Deployment, topologies } from "./topologies.ts"
import { initialKeys, operate, runJob } from "./traffic.ts"

/** What to run. The seed fixes the faults and each caller's operations, but not how the processes interleave. */
export interface ChaosOptions {
  readonly topology: keyof typeof topologies
  /** For how long new faults strike. The run goes on until the last is over. */
  readonly seconds: number
  readonly seed: number
  readonly plant?: CacheSpec["plant"]
  /** Only the faults with this in their name strike. */
  readonly only?: string | undefined
  /** Told of each fault as it strikes. */
  readonly onFault?: ((atMs: number, name: string) => void) | undefined
}

/** What a run did and found. */
export interface ChaosReport {
  readonly recorder: Recorder
  readonly tookMs: number
  readonly struck: ReadonlyArray<string>
  readonly nodes: ReadonlyArray<Pick<Node, "name" | "heaps">>
  readonly coverage: Readonly<Record<"reads" | "readsWithLocalTier" | "lookups", Share>>
  /** Empty when all is well. */
  readonly breaches: ReadonlyArray<Laws.Breach>
}

const TTL_MS = 4_000
const LOAD_TIMEOUT_MS = 30_000
const CALLERS_PER_NODE = 6
const together = { concurrency: "unbounded" } as const

const specOf = (local: boolean, plant: CacheSpec["plant"]): Omit<CacheSpec, "store"> => ({
  plant,
  ttlMs: TTL_MS,
  // Stamps would guard half the hot keys against this fault, and a short run might then miss it.
  derived: plant !== "no-fencing",
  nullSentinel: { ttl: 2_000 },
  bloom: { capacity: 5_000, refillEvery: 5_000, mirror: local },
  jitter: {},
  mutex: {},
  logicalExpiry: { staleFor: 4_000 },
  ...(local ? { localTier: { capacity: 300 } } : {}),
})

/** Under default options a cache fails no read while the database answers, whatever happens to its store. */
const noFailedRead = Laws.make("noFailedRead", ({ calls }) => {
  for (const { node, member, keys, outcome, began, ended } of calls) {
    if (outcome?._tag !== "Failure" || !["get", "getMany", "refresh"].includes(member)) continue
    // A refresh is also a change, and no change succeeds without the store.
    if (member === "refresh" && outcome.error === "StoreUnavailable") continue
    return { message: `${node}'s ${member} failed with ${outcome.error}.`, key: keys[0], from: began, to: ended }
  }
  return undefined
})

/** The history with only these nodes' answers, so that the lag allowed to a local tier excuses no other node. */
const historyOf = (recorder: Recorder, nodes: ReadonlyArray<Node>, ended: number): History.History => ({
  strategies: nodes[0]!.strategies,
  ttlMs: TTL_MS,
  loadTimeoutMs: LOAD_TIMEOUT_MS,
  roundTripMs: ROUND_TRIP_MS,
  feedMs: ROUND_TRIP_MS,
  skewMs: 2,
  ended,
  calls: recorder.calls.map((call) =>
    call.outcome?._tag !== "Success" || nodes.some(({ name }) => name === call.node)
      ? call
      : { ...call, outcome: { _tag: "Success" } },
  ),
  lookups: [...recorder.lookups.values()],
  revisions: recorder.revisions,
  faults: [...recorder.faults, ...recorder.stalls],
})

const heapBreaches = ({ name, heaps }: Node): Array<Laws.Breach> =>
  heaps.flatMap((samples) => {
    const growth = heapGrowth(samples) ?? 0
    const message = `${name}'s heap grew by ${(growth / 1e6).toFixed(1)} MB after its warm-up.`
    return growth > MAX_GROWTH_BYTES ? [{ law: "flatHeap", message, timeline: "" }] : []
  })

/** Runs 4 processes against real servers while faults strike, and judges what they saw. */
export const runChaos: (options: ChaosOptions) => Effect.Effect<ChaosReport> = Effect.fnUntraced(function* (options) {
  const recorder = new Recorder()
  for (const key of initialKeys) recorder.seed(key)
  const seeded = (part: string) => Random.withSeed(`${options.seed} ${part}`)

  const scope = yield* Effect.scope
  let jobs = 0
  const stage: Stage = {
    recorder,
    nodes: ["A", "B", "C", "D"],
    startJob: Effect.suspend(() => Effect.map(Scope.provide(start(`job ${++jobs}`, false), scope), runJob)),
    node: (name) => nodes.find((node) => node.name === name)!,
  }
  const deployment: Deployment = yield* topologies[options.topology](stage)
  const start = (name: string, local: boolean): Effect.Effect<Node, never, Scope.Scope> =>
    seeded(name)(startNode(name, { ...specOf(local, options.plant), store: deployment.storeOf(name) }, recorder))
  const nodes: readonly [Node, Node, Node, Node] = yield* Effect.all(
    [start("A", false), start("B", false), start("C", true), start("D", true)],
    together,
  )
  const [a, b, c, d] = nodes

  const began = recorder.now()
  const struck: Array<string> = []
  const isChosen = (name: string) => name.toLowerCase().includes(options.only?.toLowerCase() ?? "")
  /** Deals the faults like cards, so that each strikes once before any strikes again. */
  const strike = Effect.fnUntraced(function* (faults: Faults, maxGapMs: number) {
    const deck = Object.entries(faults).filter(([name]) => isChosen(name))
    while (deck.length > 0) {
      for (const [name, fault] of yield* Random.shuffle(deck)) {
        yield* Effect.sleep(yield* Random.nextBetween(maxGapMs / 3, maxGapMs))
        if (recorder.now() > began + options.seconds * 1_000) return
        struck.push(name)
        recorder.note(name)
        options.onFault?.(recorder.now(), name)
        yield* fault
      }
    }
  })

  // A and C are never killed, so that one heap of each kind is watched for the whole run.
  const workerFaults: Faults = {
    "kill and restart a worker": Effect.flatMap(Random.choice([b, d] as const), (node) => node.killAndRestart),
    "a writer comes and exits": Effect.flatten(stage.startJob),
    "pause a worker": Effect.flatMap(Effect.all([Random.choice(nodes), Random.nextBetween(100, 4_500)]), ([node, ms]) =>
      node.pauseWhile(Effect.sleep(ms)),
    ),
  }

  const names = Object.keys({ ...deployment.faults, ...workerFaults })
  if (!names.some(isChosen)) Options.refuse("--only", `part of one of: ${names.join("; ")}`, options.only)

  let running = true
  const whileRunning = (step: Effect.Effect<void>) => Effect.repeat(step, { while: () => running })
  const loops = nodes.flatMap((node) => [
    whileRunning(Effect.delay(node.sampleHeap, 1_000)),
    ...Array.makeBy(CALLERS_PER_NODE, (caller) =>
      seeded(`${node.name}${caller}`)(whileRunning(operate(node, recorder))),
    ),
  ])
  const traffic = yield* Effect.forkScoped(Effect.all(loops, together))
  yield* Effect.all(
    [seeded("store")(strike(deployment.faults, 4_000)), seeded("workers")(strike(workerFaults, 6_000))],
    together,
  )
  running = false
  // A call that hangs stays in the history without an end, where the law of progress finds it.
  yield* Effect.timeoutOption(Fiber.join(traffic), 2 * LOAD_TIMEOUT_MS + 10_000)

  const ended = recorder.now()
  const [plain, local] = [historyOf(recorder, [a, b], ended), historyOf(recorder, [c, d], ended)]
  const breaches = [plain, local].flatMap((history) =>
    Laws.judge(history, [...Laws.promised(history.strategies), noFailedRead]),
  )
  return {
    recorder,
    tookMs: ended - began,
    struck,
    nodes,
    coverage: { reads: judgedReads(plain), readsWithLocalTier: judgedReads(local), lookups: judgedLookups(plain) },
    breaches: [...Array.dedupeWith(breaches, (x, y) => x.message === y.message), ...nodes.flatMap(heapBreaches)],
  }
}, Effect.scoped)
