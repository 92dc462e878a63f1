import { setTimeout as sleep } from "node:timers/promises"
import { type Protocol, Slot, StoreError } from "@seawall/core"
import { Unanswered } from "../client/failures.ts"
import type { Primary } from "../client/primary.ts"
import type { Router } from "../client/router.ts"
import { invoke } from "../client/script.ts"
import { VOID_LEASES } from "../lua/protocol.ts"
import { type CacheNames, CONTROL_SUFFIX } from "./names.ts"
import { encodeOperations, type RawReply } from "./operations.ts"
import type { Recovery } from "./recovery.ts"

/** How long a `Put` may take to reach Redis at first. One that is found to be late is given four times as long. */
const FIRST_TERM_MS = 1_000
const LAST_TERM_MS = 64_000
/** The term also allows for an upload at 8 Mbit/s. */
const UPLOAD_BYTES_PER_MS = 1_000

/** Sends operations of one script, and says which primary ran them. */
export type SendChanges = (
  key: string,
  operations: ReadonlyArray<Protocol.Operation>,
) => Promise<{ readonly replies: ReadonlyArray<RawReply | StoreError>; readonly primary: Primary }>

/**
 * A `Put` that arrived late would undo whatever came after it. So it bears a deadline by the server's own clock, and its
 * caller hears nothing of a lost one until that has passed.
 */
export const makeSendChanges = (router: Router, names: CacheNames, recovery: Recovery): SendChanges => {
  // The lease is voided in case the same text was there before, and the `Put` never ran.
  const hasLanded = async ({ key, slot }: Protocol.Put) => {
    const entry = names.entry(key)
    await router.call(entry, invoke(VOID_LEASES, [entry + CONTROL_SUFFIX], []))
    const text = await router.call<string | null>(entry, { name: "get", args: [entry] })
    return text !== null && text === Slot.join([slot], Slot.stampOf(text))
  }

  const outcomeOf = async (operation: Protocol.Operation, error: StoreError) => {
    if (operation._tag !== "Put") return error
    return (await hasLanded(operation).catch(() => false)) ? 1 : new StoreError({ message: error.message })
  }

  return async (key, operations) => {
    const bytes = operations.reduce((sum, op) => sum + (op._tag === "Put" ? op.slot.length : 0), 0)
    let primary!: Primary
    let lapsesAt = 0
    for (let termMs = FIRST_TERM_MS; termMs <= LAST_TERM_MS; termMs *= 4) {
      const allowedMs = termMs + Math.floor(bytes / UPLOAD_BYTES_PER_MS)
      const callFor = (target: Primary) => {
        primary = target
        if (bytes === 0) return encodeOperations(names, operations, router.spans.script)
        const deadline = recovery.of(target)!.serverNow() + allowedMs
        lapsesAt = performance.now() + allowedMs
        return encodeOperations(names, operations, router.spans.script, deadline)
      }
      try {
        const replies = await router.call<Array<RawReply> | number>(key, callFor)
        if (typeof replies !== "number") return { replies, primary }
        recovery.of(primary)!.setClock(replies)
      } catch (error) {
        if (bytes === 0 || !(error instanceof Unanswered)) throw error
        // A timer may fire a little early.
        if (!router.roster.isClosed()) await sleep(Math.max(0, lapsesAt - performance.now()) + 2)
        return { replies: await Promise.all(operations.map((op) => outcomeOf(op, error))), primary }
      }
    }
    throw new StoreError({ message: `a value took over ${LAST_TERM_MS / 1000} s to reach Redis` })
  }
}
