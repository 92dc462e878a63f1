/**
 * Each primary holds a record of its incarnation: one stretch in which its data has only gone forward. A script named
 * after it, its seal, lives only in that server's memory. So a record without its seal shows a restart or a promotion.
 *
 * @module
 */
import { randomBytes } from "node:crypto"
import type { Connection } from "../client/connection.ts"
import { ifRefused, isRefusal } from "../client/failures.ts"
import { invoke, sendCall } from "../client/script.ts"
import { sealOf, SWAP } from "../lua/incarnation.ts"

/** How many earlier incarnations a record lists. A process that has slept through more takes the server for a stranger. */
const MAX_PAST = 12

/** An incarnation, and the last pulse of it that survives: its data holds all that was done before. 0 if none does. */
export type Remnant = readonly [id: string, pulse: number]

/** What is left to do after a loss. One process at a time works on it, and any can go on where another stopped. */
export interface Task {
  /**
   * "doubted" waits for a process that can vouch. If one does, only "filters" are left to drop, and entries may be
   * believed meanwhile. If none does, "leases" are voided and then "entries" dropped.
   */
  readonly stage: "doubted" | "filters" | "leases" | "entries"
  /** Times are the server's, in milliseconds. */
  readonly since: number
  readonly cursor: string
  /** How many keys it has invalidated or deleted. */
  readonly removed: number
  readonly worker?: string | undefined
  readonly workingUntil?: number | undefined
}

export interface Incarnation {
  readonly id: string
  /** Those that it comes from, the latest first. */
  readonly past: ReadonlyArray<Remnant>
  /** Whether it began with no entry from before. */
  readonly dropped?: boolean | undefined
  readonly task?: Task | undefined
}

/** A look at a record. */
export interface Reading {
  readonly json: string
  readonly incarnation: Incarnation | undefined
  /** It rises with every heartbeat of any process. */
  readonly pulse: number
  /** The server's time in milliseconds, and `performance.now()` when that arrived. */
  readonly serverNow: number
  readonly receivedAt: number
}

export type RawReading = readonly [json: string, pulse: number, micros: number]

const parse = (json: string): Incarnation | undefined => {
  try {
    const incarnation = JSON.parse(json) as Incarnation
    return /^\w+$/.test(incarnation.id) && Array.isArray(incarnation.past) ? incarnation : undefined
  } catch {
    return undefined
  }
}

export const toReading = ([json, pulse, micros]: RawReading): Reading => ({
  json,
  incarnation: json === "" ? undefined : parse(json),
  pulse,
  serverNow: Math.floor(micros / 1000),
  receivedAt: performance.now(),
})

export const toJson = ({ id, ...rest }: Incarnation): string => JSON.stringify({ id, ...rest })

export const remnantIn = ({ past }: Incarnation, id: string): Remnant | undefined => past.find(([each]) => each === id)

/** One server's record, over one connection. */
export interface ServerRecord {
  readonly name: string
  readonly read: () => Promise<Reading>
  /** Replaces the record unless it has changed since `seen`, and gives it as it then is. */
  readonly swap: (seen: Reading, next: Incarnation) => Promise<Reading>
  readonly isSealed: (id: string) => Promise<boolean>
  readonly seal: (id: string) => Promise<unknown>
  /** A new incarnation, with its seal in place, which must be there before any record names it. */
  readonly begin: (past: ReadonlyArray<Remnant>) => Promise<Incarnation>
}

export const openRecord = ({ send }: Connection, name: string): ServerRecord => {
  const run = (args: ReadonlyArray<string>) => sendCall<RawReading>(send, invoke(SWAP, [name], args)).then(toReading)
  // A full Valkey refuses SCRIPT LOAD. It may evict a script that came by EVAL, which then passes for a restart.
  const seal = (id: string) =>
    send({ name: "script", args: ["LOAD", sealOf(id).source] }).catch((error) =>
      isRefusal(error, /^OOM/) ? sendCall(send, invoke(sealOf(id), [name], [])) : Promise.reject(error),
    )
  return {
    name,
    seal,
    read: () => run([]),
    swap: (seen, next) => run([seen.json, toJson(next)]),
    isSealed: (id) => send(invoke(sealOf(id), [name], [])).then(() => true, ifRefused(/^NOSCRIPT/, false)),
    begin: async (past) => {
      const id = randomBytes(8).toString("hex")
      await seal(id)
      return { id, past: past.slice(0, MAX_PAST) }
    },
  }
}
