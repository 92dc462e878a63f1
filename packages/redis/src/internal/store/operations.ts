import { Options, type Protocol, Slot } from "@seawall/core"
import { type Call, invoke } from "../client/script.ts"
import { APPLY } from "../lua/protocol.ts"
import { type CacheNames, CONTROL_SUFFIX, escape } from "./names.ts"

/** 0 is refused, 1 is accepted, and any other number is a grant's. A slot comes as an entry that holds it alone. */
export type RawReply =
  | number
  | readonly ["Filled", string]
  | readonly ["HandedOff", string, number]
  | readonly ["Busy", number, number]
  | readonly ["Failed", string]

const ttl = (ms: number): number | false => ms !== Infinity && Options.wholeMillis(ms)

/** Whether a get waits on an operation, and can do without it. */
const isAwaited = ({ _tag }: Protocol.Operation) => _tag === "Claim" || _tag === "Commit" || _tag === "Release"

/** Whether an operation changes its key's value, and so must be made again if a server loses it. */
export const isChange = (operation: Protocol.Operation): boolean => operation._tag !== "Renew" && !isAwaited(operation)

/** The call of the protocol's script for operations whose keys share a hash slot. It does nothing from `deadline` on. */
export const encodeOperations = (
  names: CacheNames,
  operations: ReadonlyArray<Protocol.Operation>,
  deadline?: number,
): Call => {
  const args = [...names.feed, "", String(deadline ?? "")]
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
  const hurried = operations.every(isAwaited)
  const call = invoke(APPLY, entries.concat(entries.map((name) => name + CONTROL_SUFFIX)), args, hurried)
  return hurried && operations.length > 1 && operations[0]!._tag === "Commit" ? { ...call, pooled: true } : call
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
