import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { type RedisServer, startCluster, startRedis } from "@seawall/servers"
import { Array as Arr, Console, Effect, Random, RcMap } from "effect"
import type { Contestant } from "../contestants/index.ts"
import { canHoldCores, holdCores } from "../cores.ts"
import { info } from "../redisInfo.ts"
import { chart } from "../report/chart.ts"
import { hottest } from "../report/profile.ts"
import { type Race, raceTable, type Sample, summaryTable } from "../report/standings.ts"
import { type Run, type Section, setupOn } from "../run.ts"
import { startWorker } from "../workers.ts"
import type { Workload } from "../workloads.ts"

/** The share of a round's length that is then spent timing single calls. */
const TIMED_SHARE = 1 / 5
const PROFILED_ROUNDS = 5
/** Large values are this many times fewer, so that all fit in a local tier. */
const LARGE_FEWER = 100

/** A change runs far less often than a hit does, and takes this many times as long to be optimised. */
const CHANGE_WARM_UPS = 5

/**
 * V8 may decide early that objects from some line of code live long, and from then on makes them in its old generation.
 * That costs a peer up to a third, by the luck of its first moments. Seawall gets no such help.
 */
const AT_ITS_BEST = ["--no-allocation-site-pretenuring"]

/** A workload's servers, and the way to give a client its core. */
interface Track {
  readonly servers: ReadonlyArray<RedisServer>
  readonly hold: ((client: number) => void) | undefined
}

const trackFor = Effect.fnUntraced(function* ({ use, variant }: Workload) {
  const cluster = variant === "cluster" ? yield* startCluster() : undefined
  const servers = cluster
    ? yield* Effect.forEach(cluster.shards, (_, shard) => cluster.primary(shard))
    : [yield* startRedis()]
  const pids = yield* Effect.forEach(cluster?.servers ?? servers, ({ admin }) =>
    Effect.promise(() => info(admin, "server", "process_id")),
  )
  return { servers, hold: canHoldCores && use !== "local" ? yield* holdCores(pids) : undefined } satisfies Track
})

const startProcess = ({ label, kind }: Contestant) =>
  startWorker("throughput", label, kind === "seawall" ? [] : AT_ITS_BEST)

type Racing = Run & { readonly processOf: typeof startProcess }

/** Warms up a process that has the machine and an empty Redis to itself. */
const warmUp = Effect.fnUntraced(function* (
  run: Racing,
  { use, variant, inFlight, batch }: Workload,
  { servers, hold }: Track,
  contestant: Contestant,
) {
  const keys = run.sizes.keys / (variant === "large" ? LARGE_FEWER : 1)
  const ids = yield* Random.withSeed(Random.shuffle(Arr.range(1, keys)), 1)
  const concurrent = inFlight * batch > 1
  // One round trip at a time is too slow for a pass over every key to fit in a round.
  const passKeys = use === "local" || concurrent ? keys : Math.ceil(keys / 20)
  yield* Effect.promise(() => Promise.all(servers.map(({ admin }) => admin.flushall("SYNC"))))
  const worker = yield* run.processOf(contestant)
  const urls = servers.map(({ url }) => url)
  const setup = setupOn(run, use, "p", { variant, concurrent, keys, url: urls[0]! })
  yield* worker("open", contestant.id, setup, { ids, inFlight, batch, passKeys, servers: urls })
  if (run.sizes.keepsProcesses) yield* Effect.addFinalizer(() => Effect.orDie(worker("close")))
  if (use === "local" || use === "redis") yield* worker("fill")
  hold?.(yield* worker("pid"))
  yield* worker("round", run.sizes.warmUpMs * (use === "write" || use === "invalidate" ? CHANGE_WARM_UPS : 1))
  return worker
})

const race = Effect.fnUntraced(function* (run: Racing, workload: Workload) {
  const { roundMs } = run.sizes
  yield* Console.error(`  ${workload.title}`)
  const track = yield* trackFor(workload)
  const standings = run.contestants
    .filter(({ id }) => workload.entrants.includes(id))
    .map((contestant) => ({ contestant, samples: [] as Array<Sample> }))

  const sample = Effect.fnUntraced(function* (contestant: Contestant) {
    const worker = yield* warmUp(run, workload, track, contestant)
    const speed = yield* worker("round", roundMs)
    return { speed, ...(yield* worker("timedRound", roundMs * TIMED_SHARE)) }
  }, Effect.scoped)
  // Each turn begins with the next contestant, so that a drift of the machine falls on all alike.
  for (let turn = 0; turn < run.rounds; turn++) {
    for (const { contestant, samples } of Arr.rotate(standings, -turn)) samples.push(yield* sample(contestant))
  }

  const saveProfile = Effect.fnUntraced(function* (folder: string, contestant: Contestant) {
    // The profiler's thread would be held on the same core.
    const worker = yield* warmUp(run, workload, { ...track, hold: undefined }, contestant)
    const profile = yield* worker("profile", PROFILED_ROUNDS * roundMs)
    const file = join(folder, `${workload.id}-${contestant.id}.cpuprofile`)
    mkdirSync(folder, { recursive: true })
    writeFileSync(file, JSON.stringify(profile))
    yield* Console.log(`${file}\n\n${hottest(profile)}\n`)
  }, Effect.scoped)
  for (const { contestant } of standings) {
    if (run.profile !== undefined && contestant.kind === "seawall") yield* saveProfile(run.profile, contestant)
  }
  return { workload, standings } satisfies Race
}, Effect.scoped)

/** Each workload for each of its contestants, in several fresh processes of which only one lives at a time. */
export const throughput: Section = Effect.fnUntraced(function* (run) {
  const processes = yield* RcMap.make({ lookup: startProcess, idleTimeToLive: run.sizes.keepsProcesses ? Infinity : 0 })
  const racing: Racing = { ...run, processOf: (contestant) => RcMap.get(processes, contestant) }
  const races = yield* Effect.forEach(run.workloads, (workload) => race(racing, workload))
  return {
    blocks: { throughput: races.map(raceTable).join("\n\n"), summary: summaryTable(races) },
    chart: chart(races),
  }
})
