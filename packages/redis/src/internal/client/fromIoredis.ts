import type { Cluster, NatMap, Redis, RedisOptions } from "ioredis"
import type { Access, Address } from "./access.ts"
import * as Topology from "./topology.ts"
import { parseUrl } from "./url.ts"

/**
 * A `Redis` or a `Cluster` of ioredis 5 or later. Its classes have private members, so a client from any other copy of
 * the package would not pass for one of these.
 */
export interface Client {
  readonly isCluster: boolean
  readonly options: object
}

/** A client's owner renews a token by changing its options, so they are read again for each connection. */
const accessOf = (read: () => RedisOptions): Access => {
  const { tls, family, db, connectionName, Connector } = read()
  return {
    login: async () => ({ username: read().username, password: read().password }),
    // ioredis keeps `true` here for a rediss:// URL.
    tls: tls ? { ...(tls as Access["tls"]) } : undefined,
    family,
    db,
    connectionName,
    connector: Connector && ((address) => new Connector({ ...read(), ...address })),
  }
}

const translator =
  (natMap: NatMap | undefined) =>
  (address: Address): Address => {
    const id = `${address.host}:${address.port}`
    return (typeof natMap === "function" ? natMap(id) : natMap?.[id]) ?? address
  }

const describeCluster = (client: Cluster): Topology.Topology => {
  const { redisOptions = {}, natMap, keyPrefix = redisOptions.keyPrefix } = client.options
  // ioredis has no public way to ask a client that has not connected yet for its nodes.
  const { startupNodes } = client as unknown as { readonly startupNodes: ReadonlyArray<Topology.NodeInput> }
  const nodes = startupNodes.map((node) => (typeof node === "string" ? parseUrl(node) : { address: node }))
  const inUrl = nodes.find((node) => "access" in node)?.access
  const topology = Topology.cluster({
    seeds: Topology.addresses(
      "nodes",
      nodes.map(({ address }) => address),
      6379,
    ),
    access: accessOf(() => ({ ...inUrl, ...client.options.redisOptions }) as RedisOptions),
    translate: translator(natMap),
  })
  return { ...topology, keyPrefix }
}

const describeServer = (client: Redis): Topology.Topology => {
  const { options } = client
  const { host = "localhost", port = 6379, path, sentinels, keyPrefix } = options
  const access = { ...accessOf(() => client.options), db: client.condition?.select ?? options.db }
  if (!sentinels) return { ...Topology.single(path ? { host: path, port: 0 } : { host, port }, access), keyPrefix }
  const topology = Topology.sentinel({
    name: options.name!,
    sentinels: Topology.addresses("sentinels", sentinels, 26379),
    access: { ...access, tls: options.enableTLSForSentinelMode ? access.tls : undefined },
    sentinelAccess: {
      login: async () => ({ username: client.options.sentinelUsername, password: client.options.sentinelPassword }),
      tls: options.sentinelTLS,
    },
    translate: translator(options.natMap),
  })
  return { ...topology, keyPrefix }
}

/** Reads where a client connects, and as whom, without using it. */
export const describeClient = (client: Client): Topology.Topology =>
  client.isCluster ? describeCluster(client as Cluster) : describeServer(client as Redis)
