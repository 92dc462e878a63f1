/**
 * One process of an application, whose database its parent controls. Times are milliseconds on the machine's monotonic
 * clock, which all processes share.
 *
 * @module
 */
import { setImmediate, setTimeout } from "node:timers/promises"
import { Effect, Latch } from "effect"
import type { Setup, Subject } from "../contestants/contestant.ts"
import { contestant } from "../contestants/index.ts"
import { product } from "../product.ts"

const now = () => Number(process.hrtime.bigint()) / 1e6

let subject: Subject
const database = { revision: 0, queries: 0, gate: Latch.makeUnsafe(true) }
let asked: Promise<Answers>

/** When each caller had its answer, and the revisions that they got. */
export interface Answers {
  readonly times: ReadonlyArray<number>
  readonly revisions: ReadonlySet<number>
}

const query = async (id: number) => {
  database.queries++
  const row = product(id, database.revision)
  if (!database.gate.isOpen()) await Effect.runPromise(database.gate.await)
  return row
}

const revisionIn = (id: number, value: unknown) => {
  const row = subject.unwrap(value)
  if (row.id !== id) throw new Error(`Key ${id} gave the value of key ${row.id}`)
  return row.revision
}

/** Opens a contestant's cache, on a database that has not been written to. */
export const open = async (id: string, setup: Setup): Promise<void> => {
  database.revision = 0
  database.queries = 0
  subject = await (await contestant(id).load())(setup, query)
}

/** Closes the cache. */
export const close = async (): Promise<void> => void (await subject.close())

/** The revision of the row that the cache gives for a key. */
export const get = async (id: number): Promise<number> =>
  revisionIn(id, await (subject.style === "effect" ? Effect.runPromise(subject.get(id)) : subject.get(id)))

/** Removes a key from the cache, and gives the time at which that began. */
export const invalidate = async (id: number): Promise<number> => {
  const began = now()
  await subject.invalidate!(id)
  return began
}

/** Changes every row, as this process's queries see them. */
export const setRevision = (revision: number): void => void (database.revision = revision)

/** How many queries this process has made since its cache was opened. */
export const queries = (): number => database.queries

/** How many gets the local tier has answered. */
export const localHits = (): Promise<number> => subject.localHits!()

/** From now on a query reads its row at once, and answers only after `release`. */
export const hold = (): void => void database.gate.closeUnsafe()

/** Lets the queries answer, and gives the time. */
export const release = (): number => {
  const releasedAt = now()
  database.gate.openUnsafe()
  return releasedAt
}

/** Starts concurrent gets of one key. */
export const ask = (id: number, callers: number): void => {
  const cache = subject
  const answers = { times: [] as Array<number>, revisions: new Set<number>() }
  const note = (value: unknown) => {
    answers.times.push(now())
    answers.revisions.add(revisionIn(id, value))
  }
  const all = Array.from({ length: callers })
  const done =
    cache.style === "effect"
      ? Effect.runPromise(Effect.forEach(all, () => Effect.map(cache.get(id), note), { concurrency: "unbounded" }))
      : Promise.all(all.map(() => cache.get(id).then(note)))
  asked = done.then(() => answers)
}

/** Waits for the gets that `ask` started. */
export const answers = (): Promise<Answers> => asked

/** Gets a key at every turn of the event loop, and gives the time at which the first get of `revision` began. */
export const watch = async (id: number, revision: number): Promise<number> => {
  const deadline = now() + 10_000
  for (let began = now(); began < deadline; began = now()) {
    if ((await get(id)) === revision) return began
    await setImmediate()
  }
  throw new Error("The old value was still served 10 s after its invalidation")
}

/** How a get ended, and after how many milliseconds. */
export interface Attempt {
  readonly outcome: "answered" | "failed" | "hung"
  readonly ms: number
}

/** Gets a key, and gives up on it after `limitMs`. */
export const attempt = async (id: number, limitMs: number): Promise<Attempt> => {
  const began = now()
  const ended = get(id).then(
    () => "answered" as const,
    () => "failed" as const,
  )
  const outcome = await Promise.race([ended, setTimeout(limitMs, "hung" as const)])
  return { outcome, ms: now() - began }
}

/** Gets keys one after another, and gives the milliseconds of each. */
export const timeGets = async (ids: ReadonlyArray<number>): Promise<Array<number>> => {
  const durations: Array<number> = []
  for (const id of ids) {
    const began = now()
    await get(id)
    durations.push(now() - began)
    await setImmediate()
  }
  return durations
}

/** Gets a key until a get makes no query, and gives the milliseconds that this took. */
export const untilCached = async (id: number): Promise<number> => {
  const began = now()
  while (now() - began < 30_000) {
    const before = database.queries
    await get(id)
    if (database.queries === before) return now() - began
    await setTimeout(5)
  }
  throw new Error("Caching did not resume within 30 s")
}
