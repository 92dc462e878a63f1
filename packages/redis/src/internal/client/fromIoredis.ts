import { setTimeout as sleep } from "node:timers/promises"
import { StoreError } from "@seawall/core"
import {
  AbstractConnector,
  type Cluster,
  type ClusterOptions,
  type NatMap,
  type Redis,
  type RedisOptions,
} from "ioredis"
import { type Access, type Address, formatAddress, trustingNames } from "./access.ts"
import { clusterFrom } from "./cluster.ts"
import { sentinel } from "./sentinel.ts"
import type { Timing } from "./timing.ts"
import { addresses, single, type Topology } from "./topology.ts"

/**
 * A `Redis` or a `Cluster` of ioredis 5 or later. Its classes have private members, so a client from any other copy of
 * the package would not pass for one of these.
 */
export interface Client {
  readonly isCluster: boolean
  readonly options: object
}

/** Stands for a `connectTimeout` of 0, since a silent server must not hold an attempt for ever. */
const LONGEST_CONNECT_MS = 60_000

/** A client's owner renews a token by changing its options, so they are read again for each connection. */
const accessOf = (read: () => RedisOptions): Access => {
  const { tls, family, db, connectionName, connectTimeout = 10_000, Connector } = read()
  return {
    login: async () => ({ username: read().username, password: read().password }),
    // ioredis keeps `true` here for a rediss:// URL.
    tls: tls ? { ...(tls as Access["tls"]) } : undefined,
    family,
    db,
    connectionName,
    connectTimeout: connectTimeout || LONGEST_CONNECT_MS,
    connector: Connector && ((address) => new Connector({ ...read(), ...address })),
  }
}

const translator =
  (natMap: NatMap | undefined) =>
  (address: Address): Address => {
    const id = `${address.host}:${address.port}`
    return (typeof natMap === "function" ? natMap(id) : natMap?.[id]) ?? address
  }

class Nowhere extends AbstractConnector {
  constructor() {
    super(0)
  }

  override connect(): Promise<never> {
    return Promise.reject(new Error())
  }
}

/**
 * The options of a Cluster client's first nodes, once it has read their URLs and looked up their names in its own way.
 * Only a client that connects does so, and so a copy of it is made to, through a `Connector` that leads nowhere.
 */
const firstNodesOf = async (client: Cluster, timing: Timing, names: Set<string>) => {
  const { dnsLookup, redisOptions } = client.options
  const overrides: ClusterOptions = {
    lazyConnect: true,
    clusterRetryStrategy: () => null,
    redisOptions: { ...redisOptions, username: undefined, password: undefined, Connector: Nowhere },
    dnsLookup: (name, callback) => {
      names.add(name)
      dnsLookup!(name, callback)
    },
  }
  const copy = client.duplicate([], overrides as object)
  const nodes: Array<RedisOptions> = []
  copy.on("+node", ({ options }: Redis) => nodes.push(options)).on("error", () => {})
  const began = performance.now()
  const late = sleep(accessOf(() => redisOptions ?? {}).connectTimeout, { code: "no answer" }, { ref: false })
  const why = await Promise.race([copy.connect().catch((error) => error), late])
  copy.disconnect()
  const what = [...names].join(", ") || "the Cluster's nodes"
  if (nodes.length === 0) throw new StoreError({ message: `${what} could not be looked up (${why.code ?? why.name})` })
  timing.onResolved(what, performance.now() - began)
  return nodes
}

const describeCluster = (client: Cluster): Topology => {
  const { redisOptions = {}, natMap, keyPrefix = redisOptions.keyPrefix } = client.options
  const names = new Set<string>()
  let seeds: ReadonlyArray<RedisOptions> = []

  // A node's own options overrule `redisOptions`. Where neither has a password, another node's is worth a try.
  const optionsFor = (address: Address): RedisOptions => {
    const own = seeds.find((seed) => formatAddress(seed as Address) === formatAddress(address))
    const shared: RedisOptions = client.options.redisOptions ?? {}
    const { username, password } = [own, shared, ...seeds].find((each) => each?.password) ?? shared
    const login = { username: username || shared.username, password }
    return { ...(own ?? { ...seeds[0], ...shared }), ...login, db: 0, Connector: shared.Connector }
  }

  const find = async (timing: Timing) => addresses("nodes", (seeds = await firstNodesOf(client, timing, names)), 6379)
  const accessTo = (address: Address) =>
    trustingNames(
      accessOf(() => optionsFor(address)),
      [...names],
    )
  return { ...clusterFrom(find, accessTo, translator(natMap)), keyPrefix }
}

const describeServer = (client: Redis): Topology => {
  const { options } = client
  const { host = "localhost", port = 6379, path, sentinels, keyPrefix } = options
  const access = { ...accessOf(() => client.options), db: client.condition?.select ?? options.db }
  // A `Connector` finds the server by itself.
  if (!sentinels || options.Connector)
    return { ...single(path ? { host: path, port: 0 } : { host, port }, access), keyPrefix }
  const topology = sentinel({
    name: options.name!,
    sentinels: addresses("sentinels", sentinels, 26379),
    access: { ...access, tls: options.enableTLSForSentinelMode ? access.tls : undefined },
    sentinelAccess: {
      login: async () => ({ username: client.options.sentinelUsername, password: client.options.sentinelPassword }),
      tls: options.sentinelTLS,
      family: access.family,
      connectTimeout: access.connectTimeout,
    },
    translate: translator(options.natMap),
  })
  return { ...topology, keyPrefix }
}

/** Reads where a client connects, and as whom, without using it. */
export const describeClient = (client: Client): Topology =>
  client.isCluster ? describeCluster(client as Cluster) : describeServer(client as Redis)
