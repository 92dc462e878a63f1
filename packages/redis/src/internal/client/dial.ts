import { once } from "node:events"
import * as Net from "node:net"
import * as Tls from "node:tls"
import { type Access, type Address, toClientOptions } from "./access.ts"

const KEEP_ALIVE_MS = 30_000
const SLAB_BYTES = 256 * 1024
const LEAST_ROOM = 64 * 1024

/** Reads into one piece of a slab after another. A stream would allocate for each reply, which is much of a small one's cost. */
const readingInto = (onData: (chunk: Buffer) => void): Net.OnReadOpts => {
  let room = Buffer.alloc(0)
  return {
    buffer: () => (room.length < LEAST_ROOM ? (room = Buffer.allocUnsafeSlow(SLAB_BYTES)) : room),
    callback: (bytes) => {
      const chunk = room.subarray(0, bytes)
      room = room.subarray(bytes)
      onData(chunk)
      return true
    },
  }
}

/** Opens a socket, which `signal` destroys, and gives it once it is connected. Each of its errors goes to `onError`. */
export const dial = async (
  address: Address,
  access: Access,
  signal: AbortSignal,
  onData: (chunk: Buffer) => void,
  onError: (error: Error) => void,
): Promise<Net.Socket> => {
  const options = toClientOptions(address, access)
  const { host, port, path, family, tls, Connector } = options
  const target = { host, port, path, family, ...tls, onread: readingInto(onData) } as Net.NetConnectOpts &
    Tls.ConnectionOptions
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
  // A connector's stream has no `onread`.
  socket.on("data", onData).on("error", onError)
  if (signal.aborted) destroy()
  signal.addEventListener("abort", destroy)
  if (socket.connecting) await once(socket, socket instanceof Tls.TLSSocket ? "secureConnect" : "connect", { signal })
  // A connector may give any stream.
  socket.setNoDelay?.(true)
  socket.setKeepAlive?.(true, KEEP_ALIVE_MS)
  return socket
}
