import { setTimeout as sleep } from "node:timers/promises"
import { StoreError } from "@seawall/core"
import type { Connection } from "../client/connection.ts"
import type { Incidents } from "../client/incidents.ts"
import type { Anchor } from "./anchor.ts"
import type { Incarnation, Reading, Remnant, ServerRecord, Task } from "./incarnation.ts"
import type { Memory } from "./memory.ts"
import type { Repairs, Sweep } from "./repairs.ts"

/** How long a process that cannot vouch waits for one that can. */
const VOUCH_WAIT_MS = 2_000
const POLL_MS = 50
/** How long a worker that has died holds up the next. A live one records its progress after each stint. */
const WORK_LEASE_MS = 3_000
const STINT_MS = 100
/** A server that evicts everything would have its record written anew without end. */
const MAX_CORRECTIONS = 8

/** One process's dealings with one server that may have gone back in time. */
export interface Case {
  readonly connection: Connection
  readonly anchor: Anchor
  readonly record: ServerRecord
  readonly repairs: Repairs
  /** What the process knew of this server, or of the one that it has replaced. */
  readonly memory: Memory | undefined
  readonly incidents: Incidents
  /** Names this process's store. */
  readonly worker: string
  readonly timeoutMs: number
}

/** A reading of a record that is there. */
export type Present = Reading & { readonly incarnation: Incarnation }

const isPresent = (reading: Reading): reading is Present => reading.incarnation !== undefined

/** Starts a new incarnation, which is not to be believed yet. Only with a `survivor` can any process vouch. */
const declareLoss = async ({ record, memory }: Case, reading: Reading, survivor: Remnant | undefined) => {
  const { incarnation } = reading
  const others = [incarnation, memory?.incarnation].flatMap(
    (each): ReadonlyArray<Remnant> => (each === undefined ? [] : [[each.id, 0], ...each.past]),
  )
  const past = [...(survivor ? [survivor] : []), ...others].filter(
    ([id], index, all) => all.findIndex(([other]) => other === id) === index,
  )
  const task: Task = { stage: survivor ? "doubted" : "leases", since: reading.serverNow, cursor: "0", removed: 0 }
  return record.swap(reading, { ...(await record.begin(past)), dropped: survivor === undefined, task })
}

/** Makes the record say what is so. Gives `undefined` if it already does. */
const examine = async (at: Case, reading: Reading): Promise<Reading | undefined> => {
  const { record, memory, anchor } = at
  if (!isPresent(reading)) {
    const hasMoved = memory !== undefined && memory.record !== record.name
    const found = (await anchor.findStray()) ?? (hasMoved ? memory.incarnation : undefined)
    if (found === undefined && memory !== undefined) return declareLoss(at, reading, undefined)
    // Data without a record is new, or is from a release that kept none, and is opened as it is.
    return record.swap(reading, found ?? (await record.begin([])))
  }
  const { id, task } = reading.incarnation
  const sealed = await record.isSealed(id)
  if (sealed && memory?.contradicts(record.name, reading) !== true) return undefined
  const wasBelieved = task === undefined || task.stage === "filters"
  const isKnown = memory === undefined || memory.incarnation.id === id
  // A process that slept through the last loss does not know this incarnation, but one that did not may yet vouch.
  const mayBeVouchedFor = wasBelieved && (isKnown || (!sealed && !memory.contradicts(record.name, reading)))
  return declareLoss(at, reading, mayBeVouchedFor ? [id, reading.pulse] : undefined)
}

const finish = ({ connection, incidents }: Case, stage: Sweep, removed: number) => {
  const loss = `${connection.label} has restarted or taken over, and may have lost changes.`
  const outcome =
    stage === "filters"
      ? `The latest were made again, and any Bloom filters were dropped: ${removed} changes and filters in all. Entries that those did not concern stay.`
      : `No process could tell which, so its entries and Bloom filters were dropped: ${removed} keys in all.`
  incidents.report(stage === "filters" ? "repair" : "drop", removed > 0 ? `${loss} ${outcome}` : undefined)
}

/** Does a stint of the record's task, if that is this process's to do. Gives `undefined` if not. */
export const work = async (at: Case, reading: Present): Promise<Reading | undefined> => {
  const { record, memory, repairs, worker } = at
  const { task, ...settled } = reading.incarnation
  if (task === undefined || (task.worker !== worker && (task.workingUntil ?? 0) > reading.serverNow)) return undefined
  const vouches = task.stage === "doubted" && memory?.canVouch(settled.past[0], at.timeoutMs) === true
  // The second bound holds if the server's clock is set back.
  if (task.stage === "doubted" && !vouches && Math.abs(reading.serverNow - task.since) < VOUCH_WAIT_MS) return undefined

  const claimed = { ...task, worker, workingUntil: reading.serverNow + WORK_LEASE_MS }
  const held = await record.swap(reading, { ...settled, task: claimed })
  if (held.incarnation?.id !== settled.id || held.incarnation.task?.worker !== worker) return held

  if (task.stage === "doubted") {
    if (!vouches) return record.swap(held, { ...settled, dropped: true, task: { ...claimed, stage: "leases" } })
    const removed = await repairs.replay(memory.journal.since(memory.lostSince(settled)))
    memory.replayedInto = settled.id
    return record.swap(held, { ...settled, task: { ...claimed, stage: "filters", removed } })
  }

  let { cursor, removed } = task
  const until = performance.now() + STINT_MS
  do {
    const step = await repairs.sweep(task.stage, cursor)
    cursor = step.cursor
    removed += step.removed
  } while (cursor !== "0" && performance.now() < until)
  if (cursor !== "0") return record.swap(held, { ...settled, task: { ...claimed, cursor, removed } })
  if (task.stage === "leases") return record.swap(held, { ...settled, task: { ...claimed, stage: "entries", cursor } })
  await repairs.announceSwept()
  const done = await record.swap(held, settled)
  finish(at, task.stage, removed)
  return done
}

/**
 * Returns once the server's entries may be believed, which takes one look where it has lost nothing. `onExamined` is
 * called once its record owns up to any loss.
 */
export const recover = async (
  at: Case,
  onExamined: (reading: Present) => void,
  onDelay: (why: StoreError) => void,
): Promise<Present> => {
  const { connection, record } = at
  const startedAt = performance.now()
  let reading = await record.read()
  let examined: string | undefined
  let corrections = 0
  let sweptFilters = false
  for (;;) {
    if (!isPresent(reading) || reading.incarnation.id !== examined) {
      const corrected = await examine(at, reading)
      if (corrected === undefined) examined = reading.incarnation!.id
      else reading = corrected
      if (corrected !== undefined && ++corrections > MAX_CORRECTIONS) {
        throw new StoreError({ message: `${connection.label} does not keep the key ${record.name}` })
      }
      continue
    }
    onExamined(reading)
    const stage = reading.incarnation.task?.stage
    if (stage === undefined || (stage === "filters" && sweptFilters)) return reading
    // One stint is all that most servers need. The rest of a large one is swept while its entries are in use.
    sweptFilters = stage === "filters"
    const next: Reading | undefined = await work(at, reading)
    if (sweptFilters && next === undefined) return reading
    if (next === undefined) await sleep(POLL_MS, undefined, { signal: connection.signal })
    if (performance.now() - startedAt > 4 * POLL_MS) {
      onDelay(new StoreError({ message: `${connection.label} may have lost changes, which are being made good` }))
    }
    reading = next ?? (await record.read())
  }
}
