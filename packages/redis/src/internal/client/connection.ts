import { isIP } from "node:net"
import type { ConnectionOptions as TlsOptions } from "node:tls"
import { StoreError } from "@seawall/core"
import { Command, Redis, type RedisOptions } from "ioredis"
import { RedisSetupError } from "../../RedisSetupError.ts"
import { diagnose, type Failure, Refusal } from "./failures.ts"
import { makeWatchdog } from "./watchdog.ts"

/** A host and port, or with port 0 the path of a Unix socket. */
export interface Address {
  readonly host: string
  readonly port: number
}

/** How to connect, apart from where. */
export interface Access
  extends Pick<RedisOptions, "username" | "password" | "family" | "db" | "connectionName" | "Connector"> {
  readonly tls?: TlsOptions | undefined
}

/** One command. */
export interface Request {
  readonly name: string
  readonly args: ReadonlyArray<string | Buffer>
  /** Whether the reply's strings stay bytes. */
  readonly binary?: boolean | undefined
}

/** One socket's life. It never reconnects, queues or resends, and it ends itself when the server falls silent. */
export interface Connection {
  /** "Redis at host:port", for messages. */
  readonly label: string
  /** Rejects with a `Failure`. */
  readonly ready: Promise<void>
  /** Rejects with a `StoreError`, which is a `Refusal` for an error reply. */
  readonly send: <Reply = unknown>(request: Request) => Promise<Reply>
  /** Holds writes back until the end of this tick, so that many small commands share one system call. */
  readonly cork: () => void
  /** Ends it, and fails every command that waits. Only the first call counts. */
  readonly close: (why: Failure) => void
}

export interface ConnectionOptions {
  readonly address: Address
  readonly access: Access
  readonly timeoutMs: number
  /** Called once, before any waiting command fails. */
  readonly onClose?: ((why: Failure) => void) | undefined
  readonly onMessage?: ((channel: string, message: string) => void) | undefined
}

/** Redis says nothing while a large command is on its way, so silence is allowed for an upload as slow as this. */
const UPLOAD_BYTES_PER_MS = 10_000
const MAX_WAITING_COMMANDS = 100_000
const TLS_FAULT = /CERT|SELF_SIGNED|UNABLE_TO_(VERIFY|GET)|^ERR_(TLS|SSL|OSSL)_/

export const formatAddress = ({ host, port }: Address): string =>
  port === 0 ? host : isIP(host) === 6 ? `[${host}]:${port}` : `${host}:${port}`

/** A command's frame, if it is all ASCII. That takes one count of bytes, where ioredis makes one for each argument. */
const asciiFrame = (name: string, args: ReadonlyArray<string>): string | undefined => {
  let frame = `*${args.length + 1}\r\n$${name.length}\r\n${name}\r\n`
  for (const arg of args) frame += `$${arg.length}\r\n${arg}\r\n`
  return Buffer.byteLength(frame) === frame.length ? frame : undefined
}

/** Skips ioredis's flattening and converting of each argument, and notes its size. */
class SizedCommand extends Command {
  bytes = 0
  private readonly textual: boolean

  constructor({ name, args, binary }: Request) {
    const hasBytes = typeof args.at(-1) === "object"
    super(name, hasBytes ? [...args] : [], { replyEncoding: binary ? null : "utf8" })
    this.textual = !hasBytes
    if (!hasBytes) this.args = args as Array<string>
  }

  override toWritable(socket: object): string | Buffer {
    const frame = (this.textual && asciiFrame(this.name, this.args as Array<string>)) || super.toWritable(socket)
    this.bytes = frame.length
    return frame
  }
}

/** Where and how to connect, in ioredis's terms. Node sends a TLS server its name only when told to. */
export const toClientOptions = ({ host, port }: Address, { tls, ...access }: Access) => ({
  ...access,
  ...(port === 0 ? { path: host } : { host, port }),
  tls: tls && (port === 0 || isIP(host) ? tls : { servername: host, ...tls }),
})

const makeClient = (address: Address, access: Access): Redis =>
  new Redis({
    ...toClientOptions(address, access),
    // ioredis would carry on in db 0 if its own SELECT were refused.
    db: 0,
    lazyConnect: true,
    retryStrategy: null,
    enableOfflineQueue: false,
    enableReadyCheck: false,
    connectTimeout: 0,
    disconnectTimeout: 0,
    disableClientInfo: true,
    maintNotifications: "disabled",
  })

export const connect = ({ address, access, timeoutMs, onClose, onMessage }: ConnectionOptions): Connection => {
  const label = `Redis at ${formatAddress(address)}`
  const client = makeClient(address, access)
  let ended: StoreError | undefined
  let abort: (why: Failure) => void
  let connecting = true

  // Only the text of an ioredis error is kept, since the error itself carries the command's arguments.
  const translate = ({ name, message, code }: NodeJS.ErrnoException): Failure => {
    if (name === "ReplyError") return new Refusal(label, message.replace(/(, with args beginning with.*|\.)$/s, ""))
    if (connecting && TLS_FAULT.test(code ?? "")) {
      const remedy = "Check that it speaks TLS, and give a private authority's certificate as tls: { ca }."
      return new RedisSetupError({ message: `TLS with ${label} failed (${code}). ${remedy}` })
    }
    return new StoreError({ message: `the connection to ${label} ${code ? `failed (${code})` : "was closed"}` })
  }

  const close = (why: Failure) => {
    if (ended !== undefined) return
    ended = new StoreError({ message: why.message })
    watchdog.stop()
    client.disconnect()
    client.stream?.destroy()
    abort(why)
    onClose?.(why)
  }

  // Connecting takes a name look-up and several round trips.
  const connectMs = Math.max(1_000, Math.min(2 * timeoutMs, 10_000))
  const watchdog = makeWatchdog(timeoutMs, {
    progress: () => client.stream?.bytesRead ?? 0,
    patienceMs: () => {
      if (connecting) return connectMs
      const oldest = client.commandQueue.peekFront()?.command as SizedCommand | undefined
      return oldest && timeoutMs + oldest.bytes / UPLOAD_BYTES_PER_MS
    },
    onSilence: (ms) => close(new StoreError({ message: `${label} was silent for ${Math.round(ms)} ms` })),
  })

  const fail = (error: Error): never => {
    if (error.name === "ReplyError") throw translate(error)
    close(translate(error))
    throw ended
  }

  const send = <Reply>(request: Request): Promise<Reply> => {
    if (ended !== undefined) return Promise.reject(ended)
    const waiting = client.commandQueue.length
    if (waiting >= MAX_WAITING_COMMANDS) {
      return Promise.reject(new StoreError({ message: `${waiting} commands are already waiting for ${label}` }))
    }
    if (waiting === 0) watchdog.expect()
    return (client.sendCommand(new SizedCommand(request)) as Promise<Reply>).catch(fail)
  }

  const open = async () => {
    // A failure reaches `close` through an event, with a better reason than this promise has.
    await new Promise((resolve) => client.connect().then(resolve, () => {}))
    if (access.db) await send({ name: "select", args: [String(access.db)] })
    connecting = false
  }

  const ready = new Promise<void>((resolve, reject) => {
    abort = reject
    open().then(resolve, (error) => close(diagnose(error)))
  })
  client.on("error", (error) => close(diagnose(translate(error))))
  client.on("end", () => close(translate(new Error())))
  if (onMessage) client.on("message", onMessage)
  watchdog.expect()

  const cork = () => {
    const { stream } = client
    if (ended !== undefined || stream.writableCorked > 0) return
    stream.cork()
    process.nextTick(() => stream.uncork())
  }

  return { label, ready, send, cork, close }
}

/** The reason given to connections that are no longer wanted. */
export const closed = (): StoreError => new StoreError({ message: "the connection to Redis is no longer in use" })
