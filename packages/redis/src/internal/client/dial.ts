import { once } from "node:events"
import * as Net from "node:net"
import * as Tls from "node:tls"
import { type Access, type Address, toClientOptions } from "./access.ts"

const KEEP_ALIVE_MS = 30_000

/** Opens a socket, which `signal` destroys, and gives it once it is connected. Each of its errors goes to `onError`. */
export const dial = async (
  address: Address,
  access: Access,
  signal: AbortSignal,
  onError: (error: Error) => void,
): Promise<Net.Socket> => {
  const options = toClientOptions(address, access)
  const { host, port, path, family, tls, Connector } = options
  const target = { host, port, path, family, ...tls } as Net.NetConnectOpts & Tls.ConnectionOptions
  const connector = Connector && new Connector(options)
  const socket = connector
    ? await connector.connect((_, error) => onError(error))
    : tls
      ? Tls.connect(target)
      : Net.connect(target)
  const destroy = () => {
    connector?.disconnect()
    socket.destroy()
  }
  socket.on("error", onError)
  if (signal.aborted) destroy()
  signal.addEventListener("abort", destroy)
  if (socket.connecting) await once(socket, socket instanceof Tls.TLSSocket ? "secureConnect" : "connect", { signal })
  // A connector may give any stream.
  socket.setNoDelay?.(true)
  socket.setKeepAlive?.(true, KEEP_ALIVE_MS)
  return socket
}
