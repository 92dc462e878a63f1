import type { Cluster, NatMap, Redis, RedisOptions } from "ioredis"
import type { Access, Address } from "./connection.ts"
import * as Topology from "./topology.ts"
import { parseUrl } from "./url.ts"

const accessOf = ({ username, password, tls, family, db, connectionName, Connector }: RedisOptions): Access => ({
  username,
  password,
  // ioredis keeps `true` here for a rediss:// URL.
  tls: tls ? { ...(tls as Access["tls"]) } : undefined,
  family,
  db,
  connectionName,
  Connector,
})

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
    access: accessOf({ ...inUrl, ...redisOptions } as RedisOptions),
    translate: translator(natMap),
  })
  return { ...topology, keyPrefix }
}

const describeServer = (client: Redis): Topology.Topology => {
  const { options } = client
  const { host = "localhost", port = 6379, path, sentinels, keyPrefix } = options
  const access = { ...accessOf(options), db: client.condition?.select ?? options.db }
  if (!sentinels) return { ...Topology.single(path ? { host: path, port: 0 } : { host, port }, access), keyPrefix }
  const topology = Topology.sentinel({
    name: options.name!,
    sentinels: Topology.addresses("sentinels", sentinels, 26379),
    access: { ...access, tls: options.enableTLSForSentinelMode ? access.tls : undefined },
    sentinelAccess: {
      username: options.sentinelUsername,
      password: options.sentinelPassword,
      tls: options.sentinelTLS,
    },
    translate: translator(options.natMap),
  })
  return { ...topology, keyPrefix }
}

/** Reads where a client connects, and as whom, without using it. */
export const describeClient = (client: Redis | Cluster): Topology.Topology =>
  client.isCluster ? describeCluster(client as Cluster) : describeServer(client as Redis)
