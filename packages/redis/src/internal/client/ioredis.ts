import * as Net from "node:net"
import * as Tls from "node:tls"
import { AbstractConnector, Redis, type RedisOptions } from "ioredis"
import { type Access, type Address, toClientOptions } from "./access.ts"

/** ioredis carries commands and answers, and decides nothing: a change that it sent late or twice could undo a later one. */
const PASSIVE = {
  lazyConnect: true,
  retryStrategy: null,
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  autoResubscribe: false,
  maintNotifications: "disabled",
  // The watchdog does the timing.
  connectTimeout: 0,
  // The connection makes its own handshake, which needs no command that a narrow ACL denies.
  protocol: 2,
  enableReadyCheck: false,
  disableClientInfo: true,
} satisfies RedisOptions

/**
 * An ioredis client for one socket's life, which `signal` ends. The watchdog counts a socket's bytes, and a `Connector`
 * is the only public way to a client's socket.
 */
export const makeClient = (
  address: Address,
  access: Access,
  signal: AbortSignal,
  onSocket: (socket: Net.Socket) => void,
): Redis => {
  const { host, port, path, family, tls } = toClientOptions(address, access)
  const target = { host, port, path, family, ...tls } as Net.NetConnectOpts & Tls.ConnectionOptions
  const theirs = access.connector?.(address)

  class Connector extends AbstractConnector {
    override async connect(emit: Parameters<AbstractConnector["connect"]>[0]): Promise<Net.Socket> {
      const socket = theirs ? await theirs.connect(emit) : tls ? Tls.connect(target) : Net.connect(target)
      const hangUp = () => {
        theirs?.disconnect()
        socket.destroy()
      }
      onSocket(socket)
      if (signal.aborted) hangUp()
      signal.addEventListener("abort", hangUp)
      return socket
    }
  }

  return new Redis({ host, port, path, tls, ...PASSIVE, Connector } as Omit<RedisOptions, "replyMapping">)
}
