/**
 * One contestant under one workload.
 *
 * @module
 */
import { Session } from "node:inspector/promises"
import type { Profiler } from "node:inspector"
import { createHistogram } from "node:perf_hooks"
import { setImmediate } from "node:timers/promises"
import { Array as Arr } from "effect"
import { Redis } from "ioredis"
import type { Setup, Subject } from "../contestants/contestant.ts"
import { contestant } from "../contestants/index.ts"
import { largeProduct, product } from "../product.ts"
import { callsOf, info } from "../redisInfo.ts"
import { checkCounts, makeValueCheck, type ValueCheck } from "./checks.ts"
import { effectPass, type Pass, promisePass } from "./loops.ts"

/** The calls that a round makes. */
export interface Traffic {
  /** The keys, in the order in which they are asked for. */
  readonly ids: ReadonlyArray<number>
  readonly inFlight: number
  /** Keys in each call of `getMany`, or 1 for `get`. */
  readonly batch: number
  /** Keys in a pass. A round is made of whole passes. */
  readonly passKeys: number
  /** The URLs of the servers whose counts are checked. The set-up's by default. */
  readonly servers?: ReadonlyArray<string> | undefined
}

type Recorder = (ms: number) => void

const passOfGets = (subject: Subject, values: ValueCheck, inFlight: number): Pass<number> => {
  const check = (id: number, value: unknown) => values.see(id, subject.unwrap(value))
  return subject.style === "effect"
    ? effectPass(subject.get, check, inFlight)
    : promisePass(subject.get, check, inFlight)
}

const passOfBatches = (subject: Subject, values: ValueCheck, inFlight: number): Pass<ReadonlyArray<number>> => {
  const check = (ids: ReadonlyArray<number>, answers: ReadonlyArray<unknown>) =>
    ids.forEach((id, index) => values.see(id, subject.unwrap(answers[index])))
  return subject.style === "effect"
    ? effectPass(subject.getMany, check, inFlight)
    : promisePass(subject.getMany, check, inFlight)
}

const ignore = () => {}

const passOfChanges = (subject: Subject, inFlight: number): Pass<number> =>
  subject.style === "effect"
    ? effectPass(subject.change!, ignore, inFlight)
    : promisePass(subject.change!, ignore, inFlight)

const start = async (id: string, setup: Setup, { ids, inFlight, batch, passKeys, servers = [setup.url] }: Traffic) => {
  const row = setup.variant === "large" ? largeProduct : product
  const { load, decodes } = contestant(id)
  const database = { queries: 0 }
  const subject = await (await load())(setup, async (id) => {
    database.queries++
    return row(id)
  })
  const values = makeValueCheck(decodes || setup.use === "local", row)
  const changes = setup.use === "write" || setup.use === "invalidate"
  const gets = changes ? passOfChanges(subject, inFlight) : passOfGets(subject, values, inFlight)
  const batches = passOfBatches(subject, values, inFlight)
  const passes = Arr.chunksOf(ids, passKeys).map((keys) => {
    const groups = batch > 1 ? Arr.chunksOf(keys, batch) : undefined
    return { keys: keys.length, run: (record?: Recorder) => (groups ? batches(groups, record) : gets(keys, record)) }
  })
  const getAll = () => passOfGets(subject, values, 256)(ids)
  return {
    use: setup.use,
    subject,
    database,
    values,
    passes,
    getAll,
    keys: ids.length,
    admins: servers.map((url) => new Redis(url)),
    turn: 0,
  }
}

let state: Awaited<ReturnType<typeof start>>

/** This process's id. */
export const pid = (): number => process.pid

/** Opens a contestant's cache. */
export const open = async (id: string, setup: Setup, traffic: Traffic): Promise<void> => {
  state = await start(id, setup, traffic)
}

/** Closes the cache, so that another can be opened. */
export const close = async (): Promise<void> => {
  await state.subject.close()
  for (const admin of state.admins) admin.disconnect()
}

/** Gets every key, so that from now on each is a hit. */
export const fill = async (): Promise<void> => {
  const { subject, getAll, keys } = state
  await getAll()
  if (subject.localHits === undefined) return
  // A local tier takes no value until its feed is trusted, which the first gets may have come too early for.
  for (let tries = 0; tries < 1_000; tries++) {
    const before = await subject.localHits()
    await getAll()
    if ((await subject.localHits()) - before === keys) return
  }
  throw new Error("The keys never all entered the local tier")
}

const timePass = async (record?: Recorder) => {
  const { keys, run } = state.passes[state.turn++ % state.passes.length]!
  const began = performance.now()
  await run(record)
  const ms = performance.now() - began
  state.values.compareSample()
  return { keys, ms }
}

const countAll = async () => {
  const sum = async (count: (admin: Redis) => Promise<number>) =>
    (await Promise.all(state.admins.map(count))).reduce((total, each) => total + each)
  return {
    redisHits: await sum((admin) => info(admin, "stats", "keyspace_hits")),
    deletions: await sum((admin) => callsOf(admin, "del", "unlink")),
    localHits: await state.subject.localHits?.(),
  }
}

const runFor = async (ms: number, record?: Recorder) => {
  const { use, admins, database } = state
  const before = await countAll()
  const total = { gets: 0, ms: 0, stored: 0 }
  database.queries = 0
  do {
    // Callers that never leave the microtask queue would starve their library's timers.
    await (use === "fill" ? admins[0]!.flushall("SYNC") : setImmediate())
    const pass = await timePass(record)
    total.gets += pass.keys
    total.ms += pass.ms
    if (use === "fill") total.stored += await admins[0]!.dbsize()
  } while (total.ms < ms)
  const after = await countAll()
  checkCounts(use, {
    ...total,
    queries: database.queries,
    redisHits: after.redisHits - before.redisHits,
    deletions: after.deletions - before.deletions,
    localHits: after.localHits === undefined ? undefined : after.localHits - before.localHits!,
  })
  return (total.gets / total.ms) * 1_000
}

/** Runs for about `ms` without reading the clock for any one call, and gives the keys a second. */
export const round = (ms: number): Promise<number> => runFor(ms)

/** Runs for about `ms`, and gives the percentiles of its calls in milliseconds. */
export const timedRound = async (ms: number): Promise<{ readonly p50: number; readonly p99: number }> => {
  const latencies = createHistogram()
  await runFor(ms, (callMs) => latencies.record(Math.max(1, Math.round(callMs * 1e6))))
  return { p50: latencies.percentile(50) / 1e6, p99: latencies.percentile(99) / 1e6 }
}

/** Runs for about `ms` under the CPU profiler. */
export const profile = async (ms: number): Promise<Profiler.Profile> => {
  const session = new Session()
  session.connect()
  await session.post("Profiler.enable")
  await session.post("Profiler.setSamplingInterval", { interval: 250 })
  await session.post("Profiler.start")
  await runFor(ms)
  return (await session.post("Profiler.stop")).profile
}

/** One pass of keys that may hit or miss. */
export const replay = async (): Promise<{
  readonly ms: number
  readonly queries: number
  readonly localHits?: number | undefined
}> => {
  state.database.queries = 0
  const { ms } = await timePass()
  return { ms, queries: state.database.queries, localHits: await state.subject.localHits?.() }
}
