import { type Protocol, type Store, StoreError } from "@seawall/core"
import { ELSEWHERE, isRefusal } from "../client/failures.ts"
import { attempt, type Router } from "../client/router.ts"
import { invoke } from "../client/script.ts"
import { isCrossSlot, MAX_BYTES, MAX_KEYS, ofKeys, sendInWaves } from "../client/waves.ts"
import { READ_IF_SMALL, VOID_LEASES } from "../lua/protocol.ts"
import { makeSendChanges } from "./changes.ts"
import { KEYS_PER_CALL } from "./filter.ts"
import type { Mgets } from "./mgets.ts"
import { type CacheNames, CONTROL_SUFFIX } from "./names.ts"
import { decodeReply, encodeOperations, isChange, type RawReply } from "./operations.ts"
import type { Recovery } from "./recovery.ts"

/** So few values cannot hold Redis up for long, whatever their size. */
const FEW_KEYS = 2
/** What a value is taken to weigh before any has been seen. */
const UNKNOWN_BYTES = MAX_BYTES / 16
/** How long sizes are checked after a read has failed. Its own size may have been the cause, and would be again. */
const WARY_MS = 60_000

type Text = string | undefined | StoreError

/** Up to this size, a whole entry costs Redis and this process less than its first line does. */
const SMALL_BYTES = 1_024

/** A namespace's `read` and `apply`. */
export interface Entries extends Pick<Store.Namespace, "read" | "apply"> {
  /** Whether this process has seen entries, and only small ones. */
  readonly areSmall: () => boolean
}

export const makeEntries = (router: Router, mgets: Mgets, names: CacheNames, recovery: Recovery): Entries => {
  const sendChanges = makeSendChanges(router, names, recovery)
  /** The longest entry that this process has read or written, or 0 before the first. */
  let longest = 0
  let waryUntil = 0

  const received = <T>(values: Array<T | string | null | undefined>) => {
    for (let index = 0; index < values.length; index++) {
      const value = values[index]
      if (value === null) values[index] = undefined
      else if (typeof value === "string" && value.length > longest) longest = value.length
    }
    return values as Array<T | string | undefined>
  }

  const failed = (error: unknown): never => {
    if (!isCrossSlot(error) && !isRefusal(error, ELSEWHERE)) waryUntil = performance.now() + WARY_MS
    throw error
  }

  const mget = (keys: ReadonlyArray<string>) => mgets.now(keys).then(received<StoreError>, failed)

  const mayBeLarge = (count: number) =>
    longest === 0 || longest * Math.min(count, MAX_KEYS) > MAX_BYTES || performance.now() < waryUntil

  const plainly = ofKeys("command", mget)

  // Redis builds a whole reply before it sends a byte, so one MGET of many large values would block it and look like
  // an outage. Where that might happen a script looks at the sizes first, and large values are fetched a few at a time.
  const readWarily = async (keys: ReadonlyArray<string>): Promise<ReadonlyArray<Text>> => {
    const allowance = MAX_BYTES / Math.min(keys.length, MAX_KEYS)
    const send = (some: ReadonlyArray<string>) =>
      router
        .call<Array<string | null | number>>(
          some[0]!,
          invoke(READ_IF_SMALL, some, [String(allowance * some.length)], true),
        )
        .then(received<number>)
    const texts = [...(await sendInWaves(router, keys, ofKeys("script", send)))]
    const left = texts.flatMap((size, index) => (typeof size === "number" ? [{ index, size }] : []))
    const fetched = await sendInWaves(router, left, {
      kind: "command",
      keyOf: ({ index }) => keys[index]!,
      sizeOf: ({ size }) => size,
      send: (some) => mget(some.map(({ index }) => keys[index]!)),
    })
    left.forEach(({ index }, position) => (texts[index] = fetched[position]))
    return texts as Array<Text>
  }

  const read = (keys: ReadonlyArray<string>): Promise<ReadonlyArray<Text>> => {
    const count = keys.length
    if (count > FEW_KEYS && mayBeLarge(count)) return readWarily(keys)
    if (count === 1) return mget(keys)
    if (!router.spans.command || count === 0 || count > MAX_KEYS) return sendInWaves(router, keys, plainly)
    return mget(keys).catch((error) =>
      isCrossSlot(error) ? sendInWaves(router, keys, plainly) : Promise.reject(error),
    )
  }

  const change = async (key: string, all: ReadonlyArray<Protocol.Operation>) => {
    const adds = all.some((op) => "add" in op)
    // They were made before the endpoint first refused a script across hash slots, and are made anew in two steps.
    if (adds && !router.spans.script)
      throw new StoreError({ message: "its filter is on another shard", transient: true })
    const ops = adds ? all.slice(0, KEYS_PER_CALL) : all
    const { replies, primary } = await sendChanges(key, ops)
    replies.forEach((reply, index) => {
      if (typeof reply === "number" && isChange(ops[index]!))
        recovery.noteChanged(primary, names.entry(ops[index]!.key))
    })
    return replies
  }

  const operations = {
    kind: "script" as const,
    keyOf: (op: Protocol.Operation) => names.entry(op.key),
    sizeOf: (op: Protocol.Operation) => {
      const size = op._tag === "Commit" || op._tag === "Put" ? (op.slot?.length ?? 0) : 0
      if (size > longest) longest = size
      // A script keeps to its own budget of bytes, but a wave may be one script for each hash slot.
      const fetches = !router.spans.script && (op._tag === "Claim" || op._tag === "Expire")
      return (fetches ? longest || UNKNOWN_BYTES : size) + 2 * op.key.length
    },
    send: async (ops: ReadonlyArray<Protocol.Operation>) => {
      const key = names.entry(ops[0]!.key)
      const onError = (reply: string) => router.scriptError(key, reply)
      const replies = await (ops.some(isChange)
        ? change(key, ops)
        : router.call<Array<RawReply>>(key, encodeOperations(names, ops, router.spans.script)))
      return replies.map((raw) => {
        if (raw instanceof StoreError) return raw
        const reply = decodeReply(raw, onError)
        if ("slot" in reply && reply.slot.length > longest) longest = reply.slot.length
        return reply
      })
    },
  }

  const apply = async (ops: ReadonlyArray<Protocol.Operation>) => {
    const replies = await sendInWaves(router, ops, operations)
    // No script can see `EVERY_KEY` from another hash slot. An intent that this look misses is followed by a clearing.
    if (router.spans.script || !replies.some(({ _tag }) => _tag === "Granted" || _tag === "Stamped")) return replies
    const key = names.everyKeyControl
    if (!(await router.call<number>(key, { name: "exists", args: [key], hurried: true }).catch(() => 0))) return replies
    const keptOut = replies.map(async (reply, index): Promise<Protocol.Reply | StoreError> => {
      if (reply._tag !== "Granted") return reply._tag === "Stamped" ? { _tag: "Refused" } : reply
      const control = names.entry(ops[index]!.key) + CONTROL_SUFFIX
      await router.call(control, invoke(VOID_LEASES, [control], []))
      return { ...reply, voided: true }
    })
    return Promise.all(keptOut)
  }

  return {
    areSmall: () => longest <= SMALL_BYTES && !mayBeLarge(MAX_KEYS),
    read: (keys) => attempt(() => read(keys.map(names.entry))),
    apply: (ops) => attempt(() => apply(ops)),
  }
}
