import { Options } from "@seawall/core"
import { RedisSetupError } from "../../RedisSetupError.ts"
import { type Access, type Address, formatAddress, trustingNames } from "./access.ts"
import { type Connection, closed, connect } from "./connection.ts"
import { diagnose } from "./failures.ts"
import { askRanges, type Range } from "./hashSlots.ts"
import { fieldsOf, type Mode, vetKind } from "./serverKind.ts"
import { parseUrl } from "./url.ts"

/** Which primary serves which hash slots. */
export type Layout = ReadonlyArray<Range>

/** Finds the primaries. It lives as long as one store. */
export interface Topology {
  /** The mode of the data servers. */
  readonly mode: Mode
  readonly access: Access
  /** What an ioredis client puts before its keys. */
  readonly keyPrefix?: string | undefined
  /** The address to dial for one that a server announced. */
  readonly translate?: ((address: Address) => Address) | undefined
  /** Gives `undefined` when there is no news. `live` holds the store's working connections. */
  readonly discover: (live: ReadonlyMap<Connection, Address>, timeoutMs: number) => Promise<Layout | undefined>
  readonly close?: (() => void) | undefined
}

/** A server, in any of the forms that ioredis takes. */
export type NodeInput = string | number | { readonly host?: string | undefined; readonly port?: number | undefined }

/** Checks a list of servers. */
export const addresses = (option: string, nodes: ReadonlyArray<NodeInput>, defaultPort: number): Array<Address> => {
  if (!Array.isArray(nodes) || nodes.length === 0) {
    throw new RedisSetupError({ message: `RedisStore: ${option} must list at least one server` })
  }
  return nodes.map((node: NodeInput) => {
    if (typeof node === "string") {
      const { address, access } = parseUrl(node, defaultPort)
      if (!access.password && !access.username && !access.tls && !access.db) return address
      const message = `RedisStore: ${option} takes "host:port". Give the user, password, tls and db as options.`
      throw new RedisSetupError({ message })
    }
    const { host = "localhost", port = defaultPort } = typeof node === "number" ? { port: node } : node
    return { host, port: Options.integer(`RedisStore: a port in ${option}`, Number(port), 1) }
  })
}

const whole = (address: Address): Layout => [{ address, from: 0, to: 0 }]

export const single = (address: Address, access: Access): Topology => ({
  mode: "standalone",
  access,
  discover: async () => whole(address),
})

/** Asks servers questions, over connections that it opens on demand and keeps until `close`. */
const makeEnquirer = (access: Access, mode: Mode) => {
  const open = new Map<string, { readonly connection: Connection; readonly vetted: Promise<unknown> }>()
  return {
    ask: async <A>(address: Address, timeoutMs: number, question: (connection: Connection) => Promise<A>) => {
      const id = formatAddress(address)
      if (!open.has(id)) {
        const connection = connect({ address, access, timeoutMs, onClose: () => open.delete(id) })
        open.set(id, { connection, vetted: connection.ready.then(() => vetKind(connection, mode)) })
      }
      const { connection, vetted } = open.get(id)!
      try {
        await vetted
        return await question(connection)
      } catch (error) {
        connection.close(closed())
        throw diagnose(error)
      }
    },
    close: () => open.forEach(({ connection }) => connection.close(closed())),
  }
}

/** Of several servers' failures, one that waiting will not cure says the most. */
const mostTelling = (failures: ReadonlyArray<unknown>): unknown =>
  failures.find((failure) => failure instanceof RedisSetupError) ?? failures[0]

export const sentinel = (options: {
  readonly name: string
  readonly sentinels: ReadonlyArray<Address>
  readonly access: Access
  readonly sentinelAccess: Access
  readonly translate?: Topology["translate"]
}): Topology => {
  const enquirer = makeEnquirer(options.sentinelAccess, "sentinel")
  let newestEpoch = 0

  // The epoch is read first. During a failover only the second question names the promoted server.
  const opinion = async ({ send }: Connection) => {
    const [master, [host, port]] = await Promise.all([
      send<Array<string>>({ name: "sentinel", args: ["MASTER", options.name] }),
      send<[string, string]>({ name: "sentinel", args: ["GET-MASTER-ADDR-BY-NAME", options.name] }),
    ])
    return { epoch: Number(fieldsOf(master)["config-epoch"]), address: { host, port: Number(port) } }
  }

  const discover: Topology["discover"] = async (live, timeoutMs) => {
    const answers = await Promise.allSettled(
      options.sentinels.map((address) => enquirer.ask(address, timeoutMs, opinion)),
    )
    const opinions = answers.flatMap((answer) => (answer.status === "fulfilled" ? [answer.value] : []))
    const newest = opinions.toSorted((a, b) => b.epoch - a.epoch)[0]
    if (newest === undefined) throw mostTelling(answers.map((answer) => (answer as PromiseRejectedResult).reason))
    // A Sentinel that lags must not lead back to an old primary. One that was rebuilt counts once the primary is lost.
    if (newest.epoch < newestEpoch && live.size > 0) return undefined
    newestEpoch = newest.epoch
    return whole(newest.address)
  }

  return { mode: "standalone", access: options.access, translate: options.translate, discover, close: enquirer.close }
}

export const cluster = (options: {
  readonly seeds: ReadonlyArray<Address>
  readonly access: Access
  readonly translate?: Topology["translate"]
}): Topology => {
  const { seeds, translate } = options
  const access = trustingNames(options.access, seeds)
  const enquirer = makeEnquirer(access, "cluster")
  let known: ReadonlyArray<Address> = []
  let turn = 0

  const hashSlots = async (connection: Connection, asked: Address): Promise<Layout> => {
    const ranges = await askRanges(connection, asked)
    const nodes = ranges.flatMap(({ address, replicas = [] }) => [address, ...replicas])
    if (nodes.length > 0) known = translate ? nodes.map(translate) : nodes
    return ranges
  }

  const discover: Topology["discover"] = async (live, timeoutMs) => {
    // Primaries take turns, so that one with an old view cannot keep the store on it.
    if (live.size > 0) return hashSlots(...[...live][turn++ % live.size]!)
    const candidates = new Map([...seeds, ...known].map((address) => [formatAddress(address), address]))
    const ask = (address: Address) => enquirer.ask(address, timeoutMs, (connection) => hashSlots(connection, address))
    return Promise.any([...candidates.values()].map(ask))
      .catch(({ errors }: AggregateError) => Promise.reject(mostTelling(errors)))
      .finally(enquirer.close)
  }

  return { mode: "cluster", access, translate, discover, close: enquirer.close }
}
