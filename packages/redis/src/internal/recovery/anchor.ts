import hashSlotOf from "cluster-key-slot"
import { type Address, formatAddress } from "../client/access.ts"
import type { Connection } from "../client/connection.ts"
import { ELSEWHERE, ifRefused } from "../client/failures.ts"
import { askRanges, type Range, tagOf } from "../client/hashSlots.ts"
import type { StoreNames } from "../store/names.ts"
import { type Incarnation, openRecord } from "./incarnation.ts"

/** Which keys a primary serves, by its own account, and so where its record is. */
export interface Anchor {
  /** The record's name. `undefined` for a Cluster's primary that serves no hash slot yet. */
  readonly record: string | undefined
  /** Its id in a Cluster that tells. */
  readonly nodeId: string | undefined
  readonly serves: (key: string) => boolean
  /** Looks for the latest record that a move of hash slots has left under another name. */
  readonly findStray: () => Promise<Incarnation | undefined>
}

/** The anchor of a server that serves every key. */
export const wholeServer = (names: StoreNames): Anchor => ({
  record: names.record(undefined),
  nodeId: undefined,
  serves: () => true,
  findStray: async () => undefined,
})

function* downwards(ranges: ReadonlyArray<Range>): Generator<number> {
  for (const { from, to } of ranges.toSorted((a, b) => b.to - a.to))
    for (let slot = to; slot >= from; slot--) yield slot
}

/** Asks a Cluster's primary. Its record is in its highest hash slot, since resharding takes the lowest first. */
export const anchorOfNode = async (
  connection: Connection,
  address: Address,
  names: StoreNames,
  dial: (announced: Address) => Address,
): Promise<Anchor> => {
  const { send } = connection
  const [nodeId, all] = await Promise.all([
    send<string>({ name: "cluster", args: ["MYID"] }).catch(ifRefused(/^/, undefined)),
    askRanges(connection, address),
  ])
  const ranges = all.filter((range) =>
    nodeId === undefined ? formatAddress(dial(range.address)) === formatAddress(address) : range.id === nodeId,
  )
  const nameIn = (hashSlot: number) => names.record(tagOf(hashSlot))
  const exists = (name: string) => send<number>({ name: "exists", args: [name] }).catch(ifRefused(ELSEWHERE, undefined))

  let record: string | undefined
  for (const hashSlot of downwards(ranges)) {
    // A hash slot that is on its way out takes no new key.
    if ((await exists(nameIn(hashSlot))) === undefined) continue
    record = nameIn(hashSlot)
    break
  }

  const strays = async () => {
    const args = ["0", "MATCH", names.record("*"), "COUNT", "5000"]
    const [cursor, found] = await send<[string, Array<string>]>({ name: "scan", args })
    if (cursor === "0") return found
    const candidates = Array.from(downwards(ranges), nameIn)
    const counts = await Promise.all(candidates.map(exists))
    return candidates.filter((_, index) => counts[index] === 1)
  }

  return {
    record,
    nodeId,
    serves: (key) => {
      const hashSlot = hashSlotOf(key)
      return ranges.some(({ from, to }) => from <= hashSlot && hashSlot <= to)
    },
    findStray: async () => {
      const read = (name: string) => openRecord(connection, name).read().catch(ifRefused(ELSEWHERE, undefined))
      const readings = (await Promise.all((await strays()).map(read))).flatMap((reading) => reading ?? [])
      return readings.toSorted((a, b) => b.pulse - a.pulse)[0]?.incarnation
    },
  }
}
