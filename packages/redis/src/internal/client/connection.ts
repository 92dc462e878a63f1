import { isIP, type Socket } from "node:net"
import { StoreError } from "@seawall/core"
import { type Redis, ReplyError } from "ioredis"
import { type Access, type Address, formatAddress, type Login } from "./access.ts"
import { diagnose, diagnoseTls, type Failure, ifRefused, isRefusal, Refusal, Unanswered } from "./failures.ts"
import { makeClient } from "./ioredis.ts"
import { makeLagGuard } from "./lag.ts"
import type { Request, Waiting } from "./request.ts"
import type { Timing } from "./timing.ts"
import { makeWatchdog } from "./watchdog.ts"

/** One socket's life, through ioredis. It never reconnects, queues or resends, and it ends itself when the server falls silent. */
export interface Connection {
  /** "Redis at host:port", for messages. */
  readonly label: string
  /** Rejects with a `Failure`. */
  readonly ready: Promise<void>
  /** Rejects with a `StoreError`, which is a `Refusal` for an error reply. */
  readonly send: <Reply = unknown>(request: Request) => Promise<Reply>
  /** Ends it, and fails every command that waits. Only the first call counts. */
  readonly close: (why: Failure) => void
  /** Aborted when it has ended. */
  readonly signal: AbortSignal
}

export interface ConnectionOptions {
  readonly address: Address
  readonly access: Access
  readonly timing: Timing
  /** Called once, before any waiting command fails. */
  readonly onClose?: ((why: Failure) => void) | undefined
  readonly onMessage?: ((channel: string, message: string) => void) | undefined
}

/** Redis says nothing while a large command is on its way, so silence is allowed for an upload at 1 Mbit/s. */
const UPLOAD_BYTES_PER_MS = 125
const FREE_UPLOAD_BYTES = 16 * 1024
const LONGEST_UPLOAD_MS = 20_000
/** A password and an address each come from another service, whose slowness says nothing of Redis. */
const OTHER_SERVICE_MS = 10_000
/** A command with more arguments is a batch, which leaves at once so that Redis works while the process does. */
const FEW_ARGUMENTS = 32
/** The answers of a server that will serve no command on this connection. */
const TURNED_AWAY = /^(NOAUTH|DENIED|ERR max number of clients)/
const NEEDS_NO_PASSWORD = /no password is set|without any password configured/

export const connect = ({ address, access, timing, onClose, onMessage }: ConnectionOptions): Connection => {
  const { timeoutMs } = timing
  const label = `Redis at ${formatAddress(address)}`
  let socket: Socket | undefined
  let client: Redis
  /** Oldest first. */
  const waiting: Array<Waiting> = []
  const ending = new AbortController()
  let ended: string | undefined
  let abort: (why: Failure) => void
  let stage: "login" | "name" | "handshake" | "open" = "login"
  /** The round trip to a server that is far away, which is no silence. Zero for one that is near. */
  let distanceMs = 0

  const translate = (error: NodeJS.ErrnoException): Failure => {
    const { code, message } = error
    // An unknown command's answer repeats its arguments, which may be a password or a value.
    if (error instanceof ReplyError)
      return new Refusal(label, message.replace(/(, with args beginning with.*|\.)$/s, ""))
    // ioredis quotes what it could not read, or had not asked for.
    if (code === undefined && socket?.readable && socket.writable) return diagnose(error)
    if (stage === "name")
      return new StoreError({ message: `the name ${address.host} could not be looked up (${code})` })
    const mistake = stage === "handshake" ? diagnoseTls(label, code) : undefined
    if (mistake !== undefined) return mistake
    // A port that speaks TLS hangs up on a client that does not, and may on one that shows no certificate.
    const isShunned = stage === "handshake" && client.status !== "connecting" && socket?.bytesRead === 0
    const hint = !isShunned
      ? ""
      : access.tls
        ? " (does it need a client certificate, as tls: { cert, key }?)"
        : " (does it need TLS?)"
    return new StoreError({ message: `the connection to ${label} ${code ? `failed (${code})` : "was closed"}${hint}` })
  }

  const close = (why: Failure) => {
    if (ended !== undefined) return
    ended = why.message
    watchdog.stop()
    abort(why)
    ending.abort(why)
    onClose?.(why)
    const unanswered = new Unanswered(ended)
    for (const { reject } of waiting.splice(0)) reject(unanswered)
  }
  const lose = (error: Error) => close(diagnose(translate(error)))

  const lag = makeLagGuard(label, timeoutMs, waiting)

  const handshakeMs = timing.handshakeMs(address, access)
  const watchdog = makeWatchdog(timeoutMs, {
    progress: () => socket?.bytesRead ?? 0,
    patienceMs: () => {
      if (stage !== "open") return Math.max(handshakeMs, stage === "handshake" ? 0 : OTHER_SERVICE_MS)
      const [oldest] = waiting
      if (oldest === undefined) return undefined
      const bytes = oldest.request.args.reduce((sum, arg) => sum + arg.length, 0)
      const uploadMs = Math.max(0, bytes - FREE_UPLOAD_BYTES) / UPLOAD_BYTES_PER_MS
      return timeoutMs + distanceMs + Math.min(uploadMs, LONGEST_UPLOAD_MS)
    },
    onTick: (now) => void (stage === "open" && lag.check(now, distanceMs)),
    onSilence: (ms) => {
      if (stage === "handshake") timing.attempted(address, ms, false)
      const hint = access.tls && client?.status === "connecting" ? " (does it speak TLS?)" : ""
      const silence = `${label} was silent for ${Math.round(ms)} ms, which is all that its timeout allows${hint}`
      const late = { login: `the password for ${label}`, name: `the address of ${address.host}` }[stage as string]
      close(new StoreError({ message: late === undefined ? silence : `${late} did not come within ${ms} ms` }))
    },
  })

  /** Holds writes back until the end of this tick, so that many small commands share one system call. */
  const cork = () => {
    if (socket!.writableCorked > 0) return
    socket!.cork()
    process.nextTick(() => socket!.uncork())
  }

  const forget = (command: Waiting) => {
    const index = waiting.indexOf(command)
    if (index === 0) waiting.shift()
    else if (index > 0) waiting.splice(index, 1)
  }

  const send = <Reply>(request: Request): Promise<Reply> => {
    if (ended !== undefined) return Promise.reject(new StoreError({ message: ended, transient: true }))
    const overdue = request.hurried ? lag.refusal() : undefined
    if (overdue !== undefined) return Promise.reject(overdue)
    const { name, args, binary } = request
    if (waiting.length > 0 && args.length <= FEW_ARGUMENTS) cork()
    return new Promise((resolve, reject) => {
      // The command leaves first, so that the rest is done while Redis works.
      const answer = client[binary ? "callBuffer" : "call"](name, args as Array<string | Buffer>)
      const command: Waiting = { request, sentAt: watchdog.now(), reject }
      if (waiting.push(command) === 1) watchdog.expect()
      answer.then(
        (reply) => {
          forget(command)
          // V8 makes part of an ioredis command in its old generation, from where it would keep the whole reply alive.
          resolve((Array.isArray(reply) ? reply.splice(0) : reply) as Reply)
        },
        (error) => {
          if (!(error instanceof ReplyError)) return lose(error)
          forget(command)
          reject(translate(error))
        },
      )
    })
  }

  /** A refusal takes as long as an answer does. */
  const roundTripMs = async () => {
    const sentAt = performance.now()
    await send({ name: "ping", args: [] }).catch((error) => {
      if (isRefusal(error, TURNED_AWAY)) throw error
    })
    return performance.now() - sentAt
  }

  const logIn = async ({ username, password }: Login) => {
    if (!username && !password) return
    await send({ name: "auth", args: [...(username ? [username] : []), password ?? ""] }).catch(
      ifRefused(NEEDS_NO_PASSWORD, "OK"),
    )
  }

  const adopt = (made: Socket) => {
    socket = made.on("error", lose)
    if (access.connector !== undefined || address.port === 0 || isIP(address.host)) return
    stage = "name"
    const askedAt = watchdog.now()
    socket.once("lookup", (error) => {
      if (error || ended !== undefined) return
      stage = "handshake"
      watchdog.expect()
      timing.onResolved(address.host, watchdog.now() - askedAt)
    })
  }

  const open = async () => {
    const login = await access.login?.(ending.signal)
    if (ended !== undefined) return
    stage = "handshake"
    watchdog.expect()
    const beganAt = watchdog.now()
    client = makeClient(address, access, ending.signal, adopt)
    client.on("error", lose).on("end", () => lose(new Error()))
    // ioredis would make what a listener throws an uncaught exception.
    client.on("message", (channel, text) => {
      try {
        onMessage?.(channel, text)
      } catch (error) {
        close(diagnose(error))
      }
    })
    await client.connect().catch(lose)
    // Node hands over data without queueing it only if a listener came through `on`, which that of ioredis did not.
    socket?.on("data", () => {})
    await logIn({ ...access, ...login })
    if (access.connectionName) await send({ name: "client", args: ["SETNAME", access.connectionName] }).catch(() => {})
    if (access.db) await send({ name: "select", args: [String(access.db)] })
    // One slow trip may be a busy moment.
    const trips = [await roundTripMs()]
    while (trips.length < 3 && trips.at(-1)! > timeoutMs / 4) trips.push(await roundTripMs())
    // Taken for a success, an attempt that was given up would double the next one's time.
    if (ended !== undefined) return
    if (trips.at(-1)! > timeoutMs / 4) distanceMs = Math.min(...trips, handshakeMs)
    timing.attempted(address, watchdog.now() - beganAt, true)
    stage = "open"
  }

  watchdog.expect()
  const ready = new Promise<void>((resolve, reject) => {
    abort = reject
    open().then(resolve, (error) => close(diagnose(error)))
  })

  return { label, ready, send, close, signal: ending.signal }
}

/** The reason given to connections that are no longer wanted. */
export const closed = (): StoreError => new StoreError({ message: "the connection to Redis is no longer in use" })
