import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { Array as Arr, Console, Effect, Random } from "effect"
import { chart } from "../report/chart.ts"
import { hottest } from "../report/profile.ts"
import { peerWins, type Race, raceTable, targetTable } from "../report/standings.ts"
import { type Run, type Section, setupOn } from "../run.ts"
import { startWorker, type Worker } from "../workers.ts"
import type { Workload } from "../workloads.ts"

/** The share of a round's length that is then spent timing single calls. */
const TIMED_SHARE = 1 / 3
const PROFILED_ROUNDS = 10

const saveProfile = Effect.fnUntraced(function* (run: Run, folder: string, name: string, worker: Worker<"throughput">) {
  const profile = yield* worker("profile", PROFILED_ROUNDS * run.sizes.roundMs)
  const file = join(folder, `${name}.cpuprofile`)
  mkdirSync(folder, { recursive: true })
  writeFileSync(file, JSON.stringify(profile))
  yield* Console.log(`${file}\n\n${hottest(profile)}\n`)
})

const race = Effect.fnUntraced(function* (run: Run, workload: Workload, ids: ReadonlyArray<number>) {
  const { use, inFlight, batch } = workload
  const { roundMs, warmUpMs } = run.sizes
  const concurrent = inFlight * batch > 1
  // One round trip at a time is too slow for a pass over every key to fit in a round.
  const passKeys = use === "redis" && !concurrent ? Math.ceil(ids.length / 20) : ids.length
  yield* Console.error(`  ${workload.title}`)
  yield* Effect.promise(() => run.redis.admin.flushall())

  const runners = yield* Effect.forEach(
    run.contestants.filter(({ uses }) => uses.includes(use)),
    Effect.fnUntraced(function* (contestant) {
      const worker = yield* startWorker("throughput", `${contestant.label}, ${workload.title}`)
      // The prefixes are of one length, so that no one's keys are longer for it.
      const prefix = `p${run.contestants.indexOf(contestant).toString(36)}`
      yield* worker("open", contestant.id, setupOn(run, use, prefix, { concurrent }), {
        ids,
        inFlight,
        batch,
        passKeys,
      })
      if (use !== "fill") yield* worker("fill")
      return { contestant, worker, rounds: [] as Array<number> }
    }),
    { concurrency: 2 },
  )
  for (const { worker } of runners) {
    yield* worker("timedRound", warmUpMs * TIMED_SHARE)
    yield* worker("takeLatencies")
    yield* worker("round", warmUpMs)
  }
  // Each round begins with the next contestant, so that a drift of the machine falls on all alike.
  for (let round = 0; round < run.rounds; round++) {
    for (const { worker, rounds } of Arr.rotate(runners, -round)) {
      rounds.push(yield* worker("round", roundMs))
      yield* worker("timedRound", roundMs * TIMED_SHARE)
    }
  }
  const standings = yield* Effect.forEach(runners, ({ contestant, worker, rounds }) =>
    Effect.map(worker("takeLatencies"), (latencies) => ({ contestant, rounds, ...latencies })),
  )

  const seawall = runners.find(({ contestant }) => contestant.kind === "seawall")
  if (run.profile !== undefined && seawall) yield* saveProfile(run, run.profile, workload.id, seawall.worker)
  return { workload, standings } satisfies Race
}, Effect.scoped)

/** Each workload for every contestant that can do it, a process each, in interleaved rounds. */
export const throughput: Section = Effect.fnUntraced(function* (run) {
  const ids = yield* Random.withSeed(Random.shuffle(Arr.range(1, run.sizes.keys)), 1)
  const races = yield* Effect.forEach(run.workloads, (workload) => race(run, workload, ids))
  return {
    blocks: { throughput: races.map(raceTable).join("\n\n"), targets: targetTable(races), wins: peerWins(races) },
    chart: chart(races),
  }
})
