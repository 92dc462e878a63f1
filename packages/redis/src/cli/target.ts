import { readFileSync } from "node:fs"
import { createSecureContext, type ConnectionOptions as TlsOptions } from "node:tls"
import * as Result from "effect/Result"
import * as Cluster from "../internal/client/cluster.ts"
import * as Sentinel from "../internal/client/sentinel.ts"
import * as Topology from "../internal/client/topology.ts"
import { parseUrl } from "../internal/client/url.ts"
import type { Describe } from "../internal/build.ts"
import { type Flags, millisOf } from "./arguments.ts"
import { misuse } from "./Problem.ts"

/** The store that the flags and the environment name. */
export interface Target {
  readonly describe: Describe
  readonly prefix: string
  readonly timeoutMs: number
}

const readPem = (flags: Flags, flag: "tls-ca" | "tls-cert" | "tls-key") => {
  const read = Result.try(() => (flags[flag] === undefined ? undefined : readFileSync(flags[flag])))
  return Result.getOrThrowWith(read, (error) =>
    misuse(`the file of --${flag} cannot be read (${(error as NodeJS.ErrnoException).code}).`),
  )
}

const tlsOf = (flags: Flags) => {
  const [ca, cert, key] = [readPem(flags, "tls-ca"), readPem(flags, "tls-cert"), readPem(flags, "tls-key")]
  const given = Object.entries({ ca, cert, key, servername: flags["tls-servername"] }).filter(([, value]) => value)
  const tls: TlsOptions = Object.fromEntries(given)
  if (Result.isFailure(Result.try(() => createSecureContext(tls)))) {
    throw misuse("--tls-cert and --tls-key take a certificate and its unencrypted key, as PEM files.")
  }
  return flags.tls || given.length > 0 ? tls : undefined
}

const nodesOf = (flag: string, lists: ReadonlyArray<string>, defaultPort: number) =>
  Topology.addresses(flag, lists.flatMap((list) => list.split(/[\s,]+/)).filter(Boolean), defaultPort)

/** A flag overrules the URL, and the URL the other variables. An empty variable counts as unset. */
export const targetOf = (flags: Flags, env: Readonly<Record<string, string | undefined>>): Target => {
  const variable = (name: string) => env[name] || undefined
  const { cluster, sentinel, "sentinel-name": name } = flags
  const url = flags.url ?? variable("REDIS_URL")
  if ([flags.url, cluster, sentinel].filter((way) => way !== undefined).length > 1) {
    throw misuse("give only one of --url, --cluster and --sentinel.")
  }
  if (sentinel === undefined ? Object.keys(flags).some((flag) => flag.startsWith("sentinel-")) : !name) {
    throw misuse("for Sentinel, give both --sentinel <host:port,…> and --sentinel-name <name>.")
  }
  if ((url ?? cluster ?? sentinel) === undefined) {
    throw misuse("no Redis is named. Set REDIS_URL, or give --url, --cluster or --sentinel. See seawall --help.")
  }
  if (flags.db !== undefined && !/^\s*\d{1,9}\s*$/.test(flags.db)) throw misuse("--db takes a whole number.")
  const db = flags.db === undefined ? undefined : Number(flags.db)
  if (cluster !== undefined && db) throw misuse("a Cluster has only db 0.")
  const timeoutMs = millisOf(flags.timeout ?? "2s")
  if (!(timeoutMs > 0)) throw misuse("--timeout takes a duration with its unit, such as 5s or 500ms.")
  const tls = tlsOf(flags)

  const describe: Describe = () => {
    const inUrl = (cluster ?? sentinel) === undefined ? parseUrl(url!) : undefined
    const access = {
      ...inUrl?.access,
      username: flags.username ?? inUrl?.access.username ?? variable("REDIS_USERNAME"),
      password: flags.password ?? inUrl?.access.password ?? variable("REDIS_PASSWORD"),
      db: db ?? inUrl?.access.db,
      tls: tls ?? inUrl?.access.tls,
    }
    if (inUrl !== undefined) return Topology.single(inUrl.address, access)
    if (cluster !== undefined) return Cluster.cluster(nodesOf("--cluster", cluster, 6379), access)
    const sentinelAccess = {
      username: flags["sentinel-username"] ?? variable("REDIS_SENTINEL_USERNAME"),
      password: flags["sentinel-password"] ?? variable("REDIS_SENTINEL_PASSWORD"),
      tls: flags["sentinel-tls"] ? (tls ?? {}) : undefined,
    }
    return Sentinel.sentinel({
      name: name!,
      sentinels: nodesOf("--sentinel", sentinel!, 26379),
      access,
      sentinelAccess,
    })
  }
  return { describe, prefix: flags.prefix ?? variable("SEAWALL_PREFIX") ?? "seawall", timeoutMs }
}

const remedies: ReadonlyArray<readonly [RegExp, string]> = [
  [/(RedisStore\.)?layerCluster/, "--cluster"],
  [/(?<=given to )layerSentinel/, "--sentinel-name"],
  [/(RedisStore\.)?layerSentinel/, "--sentinel"],
  [/RedisStore\.layer/, "--url"],
  [/^RedisStore: /, ""],
  [/tls: \{ (ca|servername) \}/, "--tls-$1"],
  [/tls: \{ cert, key \}/, "--tls-cert and --tls-key"],
]

/** The store's message, with flags in place of the Layers and options that it recommends. */
export const inTermsOfFlags = (message: string): string =>
  remedies.reduce((text, [option, flag]) => text.replace(option, flag), message)
