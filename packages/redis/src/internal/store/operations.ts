import { type Bloom, Options, type Protocol, Slot } from "@seawall/core"
import { concealed } from "../client/request.ts"
import { type Call, invoke } from "../client/script.ts"
import { APPLY } from "../lua/protocol.ts"
import { type CacheNames, CONTROL_SUFFIX, escape, LOG_SUFFIX } from "./names.ts"

/** 0 is refused, 1 is accepted, and any other number is a grant's, negative if that is void. A slot comes as an entry that holds it alone. */
export type RawReply =
  | number
  | readonly ["Filled", string]
  | readonly ["HandedOff", string, number]
  | readonly ["Busy", number, number]
  | readonly ["Stamped", string]
  | readonly ["Surveyed", epoch: string, count: number, changed: string]
  | readonly ["Failed", string]

const ttl = (ms: number): number | false => ms !== Infinity && Options.wholeMillis(ms)

const AWAITED = new Set<Protocol.Operation["_tag"]>(["Claim", "Commit", "Release", "Stamp", "Survey"])

const CHANGES = new Set<Protocol.Operation["_tag"]>(["Invalidate", "Intend", "Put", "Expire"])

/** Whether a get waits on an operation, and can do without it. */
const isAwaited = ({ _tag }: Protocol.Operation) => AWAITED.has(_tag)

/** Whether an operation changes its key's value, and so must be made again if a server loses it. */
export const isChange = (op: Protocol.Operation): boolean =>
  op._tag === "Commit" ? op.isChange === true : CHANGES.has(op._tag)

const concernsAll = (op: Protocol.Operation) =>
  op._tag === "Claim" || op._tag === "Stamp" || isChange(op) || (op._tag === "Commit" && op.announce)

const entryOf = (slot: string | undefined) => (slot === undefined ? undefined : Slot.join([slot]))

/** Slots travel beside the JSON and not in it, where both sides would have to escape them. */
const textOf = (op: Protocol.Operation): string | undefined =>
  op._tag === "Claim" ? op.seen : op._tag === "Commit" || op._tag === "Put" ? entryOf(op.slot) : undefined

type Fields = ReadonlyArray<string | number | boolean>

const fieldsOf = (op: Protocol.Operation, hasText: boolean): Fields => {
  switch (op._tag) {
    case "Claim":
      return [op._tag, hasText, escape(op.owner), ttl(op.leaseMs), op.version, op.told ?? false, op.wait]
    case "Commit":
      return [
        op._tag,
        hasText,
        escape(op.owner),
        op.number,
        op.version,
        ttl(op.ttlMs),
        op.announce,
        op.isChange === true,
        op.stamp ?? false,
      ]
    case "Renew":
      return [op._tag, hasText, escape(op.owner), op.number, ttl(op.leaseMs)]
    case "Release":
      return [op._tag, hasText, escape(op.owner), op.number]
    case "Invalidate":
      return [op._tag, hasText, op.holdMs ?? 0, op.intent !== undefined && escape(op.intent)]
    case "Intend":
      return [op._tag, hasText, op.holdMs ?? 0, escape(op.intent), ttl(op.ttlMs)]
    case "Put":
      return [op._tag, hasText, op.holdMs ?? 0, ttl(op.ttlMs)]
    case "Expire":
      return [op._tag, hasText, op.holdMs ?? 0]
    case "Stamp":
      return [op._tag, hasText, op.token, Options.wholeMillis(op.ttlMs)]
    case "Note":
      return [
        op._tag,
        hasText,
        op.epoch,
        op.digests,
        op.intent !== undefined && escape(op.intent),
        op.intentMs,
        op.holdMs,
      ]
    case "Survey":
      return [op._tag, hasText, op.epoch, op.since?.epoch ?? false, op.since?.count ?? 0, op.digests]
  }
}

/**
 * The call of the protocol's script. Unless it `spans` hash slots, the operations' keys share one, and it leaves the
 * cache's wide stamp and `EVERY_KEY` alone. It does nothing from `deadline` on.
 */
export const encodeOperations = (
  names: CacheNames,
  operations: ReadonlyArray<Protocol.Operation>,
  spans: boolean,
  deadline?: number,
): Call => {
  const texts = operations.map(textOf)
  const all = operations.map((op, index) => fieldsOf(op, texts[index] !== undefined))
  // Those of a batch are mostly alike but for their keys and texts, and Redis decodes a run only once.
  const json = JSON.stringify(all.map((fields, at) => fields.some((field, n) => field !== all[at - 1]?.[n]) && fields))
  const args: Array<string | Buffer> = [...names.feed, json, String(deadline ?? "")]
  for (const text of texts) if (text !== undefined) args.push(concealed(text))
  const keys = operations.map((op) => ("epoch" in op ? names.entry(op.key) + LOG_SUFFIX : names.entry(op.key)))
  for (let index = 0; index < operations.length; index++) keys.push(keys[index] + CONTROL_SUFFIX)
  if (spans && operations.some(concernsAll)) keys.push(names.wideStamp, names.everyKeyControl)

  const added: Array<Bloom.Fingerprint> = []
  let holdMs = 0
  for (const op of operations) {
    if (!("add" in op && op.add)) continue
    added.push(op.add.key)
    holdMs = Math.max(holdMs, op.add.holdMs)
  }
  if (added.length > 0) {
    keys.push(...names.filterKeys)
    args.push(JSON.stringify(added), String(Options.wholeMillis(holdMs)))
  }

  const hurried = operations.every(isAwaited)
  const call = invoke(APPLY, keys, args, hurried)
  // With a new field after the spread, V8 would make a hidden class for each call.
  if (!hurried) return { changes: operations.every((op) => isChange(op) || op._tag === "Note"), ...call }
  return operations.length > 1 && operations[0]!._tag === "Commit" ? { pooled: true, ...call } : call
}

const accepted: Protocol.Reply = { _tag: "Accepted" }
const refused: Protocol.Reply = { _tag: "Refused" }

/** One of the script's answers. */
export const decodeReply = <E>(raw: RawReply, onError: (reply: string) => E): Protocol.Reply | E => {
  if (raw === 0 || raw === 1) return raw === 0 ? refused : accepted
  if (typeof raw === "number")
    return raw > 0 ? { _tag: "Granted", number: raw } : { _tag: "Granted", number: -raw, voided: true }
  switch (raw[0]) {
    case "Filled":
      return { _tag: "Filled", slot: raw[1].slice(1, -1) }
    case "HandedOff":
      return { _tag: "HandedOff", slot: raw[1].slice(1, -1), below: raw[2] }
    case "Busy":
      return { _tag: "Busy", number: raw[1], remainingMs: raw[2] }
    case "Stamped":
      return { _tag: "Stamped", token: raw[1] }
    case "Surveyed":
      return { _tag: "Surveyed", epoch: raw[1], count: raw[2], changed: raw[3] }
    case "Failed":
      return onError(raw[1])
  }
}
