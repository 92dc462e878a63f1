import { type Access, type Address, trustingNames } from "./access.ts"
import type { Connection } from "./connection.ts"
import { askRanges } from "./hashSlots.ts"
import type { Timing } from "./timing.ts"
import { type Enquirer, type Layout, makeEnquirer, mostTelling, type Topology } from "./topology.ts"

const firstOf = (asked: ReadonlyArray<Promise<Layout>>): Promise<Layout> =>
  Promise.any(asked).catch(({ errors }: AggregateError) => Promise.reject(mostTelling(errors)))

/** A Cluster whose `seeds` are found anew whenever no node is in reach. */
export const clusterFrom = (
  seeds: (timing: Timing) => Promise<ReadonlyArray<Address>>,
  accessTo: Topology["accessTo"],
  translate?: Topology["translate"],
): Topology => {
  let known: ReadonlyArray<Address> = []
  let turn = 0
  let enquirer: Enquirer | undefined

  const hashSlots = async (connection: Connection, asked: Address): Promise<Layout> => {
    const ranges = await askRanges(connection, asked)
    const nodes = ranges.flatMap(({ address, replicas = [] }) => [address, ...replicas])
    if (nodes.length > 0) known = translate ? nodes.map(translate) : nodes
    return ranges
  }

  const discover: Topology["discover"] = async (live, timing) => {
    // Primaries take turns, so that one with an old view cannot keep the store on it.
    if (live.size > 0) return hashSlots(...[...live][turn++ % live.size]!)
    const { ask, close } = (enquirer = makeEnquirer(accessTo, "cluster"))
    const askOne = (address: Address) => ask(address, timing, (connection) => hashSlots(connection, address))
    return firstOf([seeds(timing).then((found) => firstOf(found.map(askOne))), ...known.map(askOne)]).finally(close)
  }

  return { mode: "cluster", db: 0, accessTo, translate, discover, close: () => enquirer?.close() }
}

export const cluster = (seeds: ReadonlyArray<Address>, access: Access): Topology => {
  const names = seeds.map(({ host }) => host)
  return clusterFrom(
    async () => seeds,
    () => trustingNames(access, names),
  )
}
