import { Options, type Protocol, Slot, type Store, type StoreError } from "@seawall/core"
import { attempt, type Router } from "../client/router.ts"
import { type Call, invoke } from "../client/script.ts"
import { MAX_BYTES, MAX_KEYS, sendInWaves } from "../client/waves.ts"
import { APPLY, READ_IF_SMALL } from "../lua/protocol.ts"
import { type CacheNames, CONTROL_SUFFIX, escape } from "./names.ts"

/** So few values cannot hold Redis up for long, whatever their size. */
const FEW_KEYS = 2
/** What a value is taken to weigh before any has been seen. */
const UNKNOWN_BYTES = MAX_BYTES / 16
/** How long sizes are checked after a read has failed. Its own size may have been the cause, and would be again. */
const WARY_MS = 60_000

type Text = string | undefined | StoreError

/** 0 is refused, 1 is accepted, and any other number is a grant's. A slot comes as an entry that holds it alone. */
export type RawReply =
  | number
  | readonly ["Filled", string]
  | readonly ["HandedOff", string, number]
  | readonly ["Busy", number, number]
  | readonly ["Failed", string]

const ttl = (ms: number): number | false => ms !== Infinity && Options.wholeMillis(ms)

/** The call of the protocol's script for operations whose keys share a hash slot. */
export const encodeOperations = (names: CacheNames, operations: ReadonlyArray<Protocol.Operation>): Call => {
  const args = [...names.feed, ""]
  // Slots travel beside the JSON and not in it, where both sides would have to escape them.
  const attach = (text: string | undefined) => text !== undefined && args.push(text)
  const entry = (slot: string | undefined) => slot !== undefined && attach(Slot.join([slot]))

  const fields = (op: Protocol.Operation) => {
    switch (op._tag) {
      case "Claim":
        return [op._tag, escape(op.owner), ttl(op.leaseMs), op.version, attach(op.seen), op.told ?? false, op.wait]
      case "Commit":
        return [op._tag, escape(op.owner), op.number, op.version, entry(op.slot), ttl(op.ttlMs), op.announce]
      case "Renew":
        return [op._tag, escape(op.owner), op.number, ttl(op.leaseMs)]
      case "Release":
        return [op._tag, escape(op.owner), op.number]
      case "Invalidate":
        return [op._tag, op.intent !== undefined && escape(op.intent)]
      case "Intend":
        return [op._tag, escape(op.intent), ttl(op.ttlMs)]
      case "Put":
        return [op._tag, entry(op.slot), ttl(op.ttlMs)]
      case "Expire":
        return [op._tag]
    }
  }

  args[names.feed.length] = JSON.stringify(operations.map(fields))
  const entries = operations.map(({ key }) => names.entry(key))
  return invoke(APPLY, entries.concat(entries.map((name) => name + CONTROL_SUFFIX)), args)
}

const accepted: Protocol.Reply = { _tag: "Accepted" }
const refused: Protocol.Reply = { _tag: "Refused" }

/** One of the script's answers. */
export const decodeReply = <E>(raw: RawReply, onError: (reply: string) => E): Protocol.Reply | E => {
  if (typeof raw === "number") return raw === 0 ? refused : raw === 1 ? accepted : { _tag: "Granted", number: raw }
  switch (raw[0]) {
    case "Filled":
      return { _tag: "Filled", slot: raw[1].slice(1, -1) }
    case "HandedOff":
      return { _tag: "HandedOff", slot: raw[1].slice(1, -1), below: raw[2] }
    case "Busy":
      return { _tag: "Busy", number: raw[1], remainingMs: raw[2] }
    case "Failed":
      return onError(raw[1])
  }
}

/** A namespace's `read` and `apply`. */
export const makeEntries = (router: Router, names: CacheNames): Pick<Store.Namespace, "read" | "apply"> => {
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

  const mget = (keys: ReadonlyArray<string>) =>
    router.call<Array<string | null>>(keys[0]!, { name: "mget", args: keys }).then(received<never>, (error) => {
      waryUntil = performance.now() + WARY_MS
      throw error
    })

  const mayBeLarge = (count: number) =>
    longest === 0 || longest * Math.min(count, MAX_KEYS) > MAX_BYTES || performance.now() < waryUntil

  const byName = { keyOf: (key: string) => key, sizeOf: (key: string) => key.length }

  // Redis builds a whole reply before it sends a byte, so one MGET of many large values would block it and look like
  // an outage. Where that might happen a script looks at the sizes first, and large values are fetched a few at a time.
  const readWarily = async (keys: ReadonlyArray<string>): Promise<ReadonlyArray<Text>> => {
    const allowance = MAX_BYTES / Math.min(keys.length, MAX_KEYS)
    const send = (some: ReadonlyArray<string>) =>
      router
        .call<Array<string | null | number>>(some[0]!, invoke(READ_IF_SMALL, some, [String(allowance * some.length)]))
        .then(received<number>)
    const texts = [...(await sendInWaves(router, keys, { ...byName, send }))]
    const left = texts.flatMap((size, index) => (typeof size === "number" ? [{ index, size }] : []))
    const fetched = await sendInWaves(router, left, {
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
    const fitsOne = count === 1 || (!router.clustered && count > 0 && count <= MAX_KEYS)
    return fitsOne ? mget(keys) : sendInWaves(router, keys, { ...byName, send: mget })
  }

  const operations = {
    keyOf: (op: Protocol.Operation) => names.entry(op.key),
    sizeOf: (op: Protocol.Operation) => {
      const size = op._tag === "Commit" || op._tag === "Put" ? (op.slot?.length ?? 0) : 0
      if (size > longest) longest = size
      // A script keeps to its own budget of bytes, but on Cluster a wave is one script for each hash slot.
      const fetches = router.clustered && (op._tag === "Claim" || op._tag === "Expire")
      return (fetches ? longest || UNKNOWN_BYTES : size) + 2 * op.key.length
    },
    send: async (ops: ReadonlyArray<Protocol.Operation>) => {
      const key = names.entry(ops[0]!.key)
      const onError = (reply: string) => router.scriptError(key, reply)
      const replies = await router.call<Array<RawReply>>(key, encodeOperations(names, ops))
      return replies.map((raw) => {
        const reply = decodeReply(raw, onError)
        if ("slot" in reply && reply.slot.length > longest) longest = reply.slot.length
        return reply
      })
    },
  }

  return {
    read: (keys) => attempt(() => read(keys.map(names.entry))),
    apply: (ops) => attempt(() => sendInWaves(router, ops, operations)),
  }
}
