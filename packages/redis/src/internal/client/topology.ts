import { Options } from "@seawall/core"
import { RedisSetupError } from "../../RedisSetupError.ts"
import { type Access, type Address, formatAddress } from "./access.ts"
import { type Connection, closed, connect } from "./connection.ts"
import { diagnose, refuse } from "./failures.ts"
import type { Range } from "./hashSlots.ts"
import { type Mode, vetKind } from "./serverKind.ts"
import type { Timing } from "./timing.ts"
import { parseUrl } from "./url.ts"

/** Which primary serves which hash slots. */
export type Layout = ReadonlyArray<Range>

/** Finds the primaries. It lives as long as one store. */
export interface Topology {
  /** The mode of the data servers. */
  readonly mode: Mode
  readonly db: number | undefined
  /** How to be let in to the data server at an address. */
  readonly accessTo: (address: Address) => Access
  /** What an ioredis client puts before its keys. */
  readonly keyPrefix?: string | undefined
  /** The address to dial for one that a server announced. */
  readonly translate?: ((address: Address) => Address) | undefined
  /** `live` holds the store's working connections. */
  readonly discover: (live: ReadonlyMap<Connection, Address>, timing: Timing) => Promise<Layout>
  /** Where an old primary would not say that it is one: for how long a layout may be acted on, from when it was asked for. */
  readonly termMs?: number | undefined
  readonly close?: (() => void) | undefined
}

/** A server as "host:port", or as its parts. */
export type NodeInput = string | { readonly host?: string | undefined; readonly port?: number | undefined }

/** Checks a list of servers. */
export const addresses = (option: string, nodes: ReadonlyArray<NodeInput>, defaultPort: number): Array<Address> => {
  if (!Array.isArray(nodes) || nodes.length === 0) refuse(`RedisStore: ${option} must list at least one server`)
  return nodes.map((node: NodeInput) => {
    if (typeof node === "string") {
      const { address, access } = parseUrl(node, defaultPort)
      if (!access.password && !access.username && !access.tls && !access.db) return address
      return refuse(`RedisStore: ${option} takes "host:port". Give the user, password, tls and db as options.`)
    }
    const { host = "localhost", port = defaultPort } = node
    return { host, port: Options.integer(`RedisStore: a port in ${option}`, Number(port), 1) }
  })
}

export const single = (address: Address, access: Access): Topology => ({
  mode: "standalone",
  db: access.db,
  accessTo: () => access,
  discover: async () => [{ address, from: 0, to: 0 }],
})

/** Asks servers questions, over connections that it opens on demand and keeps until `close`. */
export interface Enquirer {
  readonly ask: <A>(address: Address, timing: Timing, question: (connection: Connection) => Promise<A>) => Promise<A>
  readonly close: () => void
}

export const makeEnquirer = (accessTo: Topology["accessTo"], mode: Mode): Enquirer => {
  const open = new Map<string, { readonly connection: Connection; readonly vetted: Promise<unknown> }>()
  let isClosed = false
  return {
    ask: async (address, timing, question) => {
      if (isClosed) throw closed()
      const id = formatAddress(address)
      if (!open.has(id)) {
        const connection = connect({ address, access: accessTo(address), timing, onClose: () => open.delete(id) })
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
    close: () => {
      isClosed = true
      for (const { connection } of open.values()) connection.close(closed())
    },
  }
}

/** Of several servers' failures, one that waiting will not cure says the most. */
export const mostTelling = (failures: ReadonlyArray<unknown>): unknown =>
  failures.find((failure) => failure instanceof RedisSetupError) ?? failures[0]
