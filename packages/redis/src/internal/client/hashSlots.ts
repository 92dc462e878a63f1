import hashSlotOf from "cluster-key-slot"
import type { Address } from "./access.ts"
import type { Connection } from "./connection.ts"
import { fieldsOf } from "./serverKind.ts"

export const HASH_SLOTS = 16_384

/** Some hash slots, and the primary that serves them. Outside Cluster there is only hash slot 0. */
export interface Range {
  readonly address: Address
  readonly from: number
  readonly to: number
  /** On Cluster, the primary's node id, and the addresses of its replicas. */
  readonly id?: string | undefined
  readonly replicas?: ReadonlyArray<Address> | undefined
}

type NodeReply = [host: string | null, port: number, id?: string, more?: Array<string>]

/** Whether a node has announced no host for itself. "?" stands for a name that it was told to use and does not have. */
export const isNameless = (host: string | null): host is null | "" | "?" => !host || host === "?"

/** Asks a Cluster's node, which was reached at `asked`, who serves what. */
export const askRanges = async ({ send }: Connection, asked: Address): Promise<ReadonlyArray<Range>> => {
  const reply = await send<Array<[number, number, NodeReply, ...Array<NodeReply>]>>({
    name: "cluster",
    args: ["SLOTS"],
  })
  const toAddress = ([host, port, , more = []]: NodeReply): Address => ({
    host: isNameless(host) ? (host === "?" && fieldsOf(more).ip) || asked.host : host,
    port,
  })
  return reply.map(([from, to, primary, ...replicas]) => ({
    address: toAddress(primary),
    from,
    to,
    id: primary[2],
    replicas: replicas.map(toAddress),
  }))
}

const tags = new Int32Array(HASH_SLOTS)
let tried = 0

/** The least number from 1 that, as a hash tag, puts a key in this hash slot. Every process finds the same. */
export const tagOf = (hashSlot: number): string => {
  while (tags[hashSlot] === 0) tags[hashSlotOf(String(++tried))] ||= tried
  return String(tags[hashSlot])
}
