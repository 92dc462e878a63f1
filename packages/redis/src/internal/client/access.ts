import { isIP } from "node:net"
import { checkServerIdentity, type ConnectionOptions as TlsOptions } from "node:tls"
import type { AbstractConnector, RedisOptions } from "ioredis"

/** A host and port, or with port 0 the path of a Unix socket. */
export interface Address {
  readonly host: string
  readonly port: number
}

/** Who connects. */
export type Login = Pick<RedisOptions, "username" | "password">

/** How to connect, apart from where. */
export interface Access extends Login, Pick<RedisOptions, "family" | "db" | "connectionName" | "connectTimeout"> {
  readonly tls?: TlsOptions | undefined
  /** Asked for each connection. What it gives overrules `username` and `password`. */
  readonly login?: ((signal: AbortSignal) => Promise<Login>) | undefined
  /** Makes the `Connector` of a user's ioredis client. */
  readonly connector?: ((address: Address) => AbstractConnector) | undefined
}

export const formatAddress = ({ host, port }: Address): string =>
  port === 0 ? host : isIP(host) === 6 ? `[${host}]:${port}` : `${host}:${port}`

/** Where and how to connect, in ioredis's terms. Node sends a TLS server its name only when told to. */
export const toClientOptions = (
  { host, port }: Address,
  { tls, ...access }: Access,
): Access & Pick<RedisOptions, "host" | "port" | "path"> => ({
  ...access,
  ...(port === 0 ? { path: host } : { host, port }),
  tls: tls && (port === 0 || isIP(host) ? tls : { servername: host, ...tls }),
})

/** Lets a server that is announced by its address show a certificate for one of the names that the user gave. */
export const trustingNames = (access: Access, names: ReadonlyArray<string>): Access => {
  const { tls } = access
  if (tls === undefined || tls.checkServerIdentity !== undefined || tls.servername !== undefined) return access
  const check: typeof checkServerIdentity = (host, certificate) => {
    const error = checkServerIdentity(host, certificate)
    return isIP(host) && names.some((name) => !isIP(name) && checkServerIdentity(name, certificate) === undefined)
      ? undefined
      : error
  }
  return { ...access, tls: { ...tls, checkServerIdentity: check } }
}
