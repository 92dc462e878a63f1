import { readFileSync } from "node:fs"
import { basename } from "node:path"
import { Array as Arr, Effect } from "effect"
import type { Setup } from "../contestants/contestant.ts"
import type { Contestant } from "../contestants/index.ts"
import { count, percent, rate, table } from "../report/format.ts"
import { librariesIn, type Run, type Section, setupOn } from "../run.ts"
import { median } from "../statistics.ts"
import { startWorker } from "../workers.ts"

const LOCAL_ENTRIES = 1_200
const IN_FLIGHT = 256
const MAX_ROUNDS = 3

/** The requests of a trace, with its keys numbered from 1 in the order in which they first appear. */
export interface Trace {
  readonly ids: ReadonlyArray<number>
  readonly keys: number
}

/** Reads a file of keys, one a line. Blank lines and the space round a key do not count. */
export const readTrace = (file: string): Trace => {
  const numbers = new Map<string, number>()
  const ids = readFileSync(file, "utf8")
    .split("\n")
    .map((line) => line.trim())
    .filter((key) => key !== "")
    .map((key) => numbers.get(key) ?? numbers.set(key, numbers.size + 1).size)
  if (ids.length === 0) throw new Error(`--trace: ${file} holds no keys.`)
  return { ids, keys: numbers.size }
}

const open = Effect.fnUntraced(function* (
  run: Run,
  { ids, keys }: Trace,
  { id, label }: Contestant,
  use: Setup["use"],
) {
  const inFlight = use === "local" ? 1 : IN_FLIGHT
  const worker = yield* startWorker("throughput", `${label}, trace`)
  const setup = setupOn(run, use, "trace", { keys, capacity: LOCAL_ENTRIES, concurrent: inFlight > 1 })
  yield* worker("open", id, setup, { ids, inFlight, batch: 1, passKeys: ids.length })
  return worker
})

const emptyRedis = (run: Run) => Effect.promise(() => run.redis.admin.flushall())

const localHitRatio = Effect.fnUntraced(function* (run: Run, trace: Trace, contestant: Contestant) {
  yield* emptyRedis(run)
  const worker = yield* open(run, trace, contestant, "local")
  const { queries, localHits = trace.ids.length - queries } = yield* worker("replay")
  return localHits / trace.ids.length
}, Effect.scoped)

/** Each library's cells for the replay into an empty Redis. The first round is the warm-up. */
const throughRedis = Effect.fnUntraced(function* (run: Run, trace: Trace, libraries: ReadonlyArray<Contestant>) {
  const runners = yield* Effect.forEach(libraries, (contestant) =>
    Effect.map(open(run, trace, contestant, "fill"), (worker) => ({
      contestant,
      worker,
      replays: [] as Array<{ readonly ms: number; readonly queries: number }>,
    })),
  )
  for (let round = 0; round <= Math.min(run.rounds, MAX_ROUNDS); round++) {
    for (const { worker, replays } of Arr.rotate(runners, -round)) {
      const replay = yield* Effect.andThen(emptyRedis(run), worker("replay"))
      if (round > 0) replays.push(replay)
    }
  }
  return new Map(
    runners.map(({ contestant, replays }) => {
      const queries = median(replays.map(({ queries }) => queries))
      const perSecond = (trace.ids.length / median(replays.map(({ ms }) => ms))) * 1_000
      return [contestant, [rate(perSecond), count(queries), percent(1 - queries / trace.ids.length)]]
    }),
  )
}, Effect.scoped)

/** Real keys: through an empty Redis for speed, and through a small cache in the process for its hit ratio. */
export const trace: Section = Effect.fnUntraced(function* (run) {
  const requests = readTrace(run.trace!)
  const libraries = librariesIn(run, "local")
  const onRedis = yield* throughRedis(run, requests, librariesIn(run, "cold"))
  const rows = yield* Effect.forEach(libraries, (library) =>
    Effect.map(localHitRatio(run, requests, library), (ratio) => [
      library.label,
      percent(ratio),
      ...(onRedis.get(library) ?? []),
    ]),
  )
  const header = [
    "library",
    `hits with ${count(LOCAL_ENTRIES)} entries in the process`,
    "on Redis: gets a second",
    "queries",
    "gets without a query",
  ]
  const caption = `\`${basename(run.trace!)}\` has ${count(requests.ids.length)} requests for ${count(requests.keys)} keys.`
  return { blocks: { trace: `${caption}\n\n${table(header, rows)}` } }
})
