import { randomUUID } from "node:crypto"
import { setTimeout as sleep } from "node:timers/promises"
import { Store, StoreError } from "@seawall/core"
import { type Access, type Address, type Connection, closed, connect } from "./connection.ts"
import { diagnose, type Failure } from "./failures.ts"
import { type Call, sendCall } from "./script.ts"
import type { Mode } from "./serverKind.ts"

const HEARTBEAT_MS = 500
/** Short of the limit, so that the read which follows the end of trust still lands within it. */
const TRUST_MS = Store.MAX_FEED_LAG_MS - 250
const FIRST_RETRY_MS = 25
const LAST_RETRY_MS = 500

/** What every primary of one store has in common. */
export interface PrimarySettings {
  readonly access: Access
  readonly mode: Mode
  /** The channel to listen to. Heartbeats use channels under its name. */
  readonly channel: string
  /** Rejects unless a new connection is fit for use. */
  readonly vet: (connection: Connection) => Promise<void>
  /** A call that publishes a text, and that only a working primary accepts. */
  readonly heartbeat: (channel: string, text: string) => Call
  readonly timeoutMs: number
  /** Epoch milliseconds, by the node's `Clock`. */
  readonly now: () => number
}

/** What a primary reports. */
export interface PrimaryListener {
  readonly message: (text: string, heardOn: Primary) => void
  /** Announcements may have been missed up to now. */
  readonly subscribed: () => void
  /** A connection that was in use is gone, and its server may have lost what it acknowledged. */
  readonly lost: () => void
  /** One of its fields has changed. */
  readonly changed: () => void
}

/**
 * One primary: a connection for commands and one for the feed, kept up until `close`. It is also the breaker. Without
 * a `connection` calls fail at once, and only its own attempts to reconnect touch the server.
 */
export class Primary {
  connection: Connection | undefined
  /** Why there is no connection. `undefined` until the first attempt ends. */
  failure: Failure | undefined
  /** Until when its feed vouches for copies in this process. */
  trustedUntil = 0
  /** Whether it is known to answer commands while its feed does not work. */
  deaf = false
  /** On Cluster, the id of the node whose announcements its feed hears at first hand. */
  hears: string | undefined
  /** Resolves when the first attempt has ended, either way. */
  readonly settled: Promise<void>

  readonly address: Address
  private readonly settings: PrimarySettings
  private readonly listener: PrimaryListener
  private readonly heartbeats: string
  private readonly closing = new AbortController()
  private commands: Connection | undefined
  private feed: Connection | undefined
  private unheardBeats = 0
  private settle!: () => void

  constructor(address: Address, settings: PrimarySettings, listener: PrimaryListener) {
    this.address = address
    this.settings = settings
    this.listener = listener
    this.heartbeats = `${settings.channel}:${randomUUID()}`
    this.settled = new Promise((resolve) => (this.settle = resolve))
    void this.keepConnected()
  }

  close(): void {
    this.closing.abort()
    this.commands?.close(closed())
  }

  private async keepConnected(): Promise<void> {
    const { signal } = this.closing
    for (let retryMs = FIRST_RETRY_MS; !signal.aborted; retryMs = Math.min(2 * retryMs, LAST_RETRY_MS)) {
      const began = performance.now()
      await this.serve()
      if (performance.now() - began > 4 * LAST_RETRY_MS) retryMs = FIRST_RETRY_MS
      // The spread keeps a fleet from reconnecting in step.
      await sleep(retryMs * (1 - Math.random() / 2), undefined, { signal }).catch(() => {})
    }
  }

  /** One command connection's whole life. */
  private async serve(): Promise<void> {
    const { access, timeoutMs, vet } = this.settings
    const ended = new AbortController()
    const onClose = (why: Failure) => {
      const wasInUse = this.connection !== undefined
      this.connection = undefined
      this.failure = why
      this.deaf = false
      ended.abort()
      this.feed?.close(why)
      if (wasInUse) this.listener.lost()
      this.listener.changed()
      this.settle()
    }
    const commands = connect({ address: this.address, access, timeoutMs, onClose })
    this.commands = commands
    try {
      await commands.ready
      await vet(commands)
      await this.beat(commands)
      ended.signal.throwIfAborted()
      this.connection = commands
      this.failure = undefined
      for (;;) {
        await this.checkFeed(commands)
        this.listener.changed()
        this.settle()
        await sleep(HEARTBEAT_MS, undefined, { signal: ended.signal })
      }
    } catch (error) {
      commands.close(diagnose(error))
    }
  }

  /** Publishes the time to this primary's own subscriber. Fails unless the server is fit to be a primary. */
  private async beat({ send, label }: Connection): Promise<void> {
    await sendCall(send, this.settings.heartbeat(this.heartbeats, String(this.settings.now())))
    if (this.settings.mode !== "cluster") return
    const info = await send<string>({ name: "cluster", args: ["INFO"] })
    if (!info.includes("cluster_state:ok")) throw new StoreError({ message: `${label} says that the Cluster is down` })
  }

  /** Sends a heartbeat, and mends the feed if that does not come back. Only a failure of `commands` is thrown. */
  private async checkFeed(commands: Connection): Promise<void> {
    if (this.feed === undefined) {
      // Redis's death closes the feed too. The primary is deaf only if it still answers afterwards.
      await this.beat(commands)
      this.deaf = true
      this.listener.changed()
      await this.subscribe()
    }
    this.unheardBeats++
    await this.beat(commands)
    // The heartbeat is ahead of this PING's answer, unless the two connections lead to different servers.
    if (this.unheardBeats > 0) await this.feed?.send({ name: "ping", args: [] }).catch(() => {})
    if (this.unheardBeats > 1) this.feed?.close(closed())
  }

  private async subscribe(): Promise<void> {
    const { access, timeoutMs, mode } = this.settings
    if (this.connection === undefined) return
    let subscribed = false
    const onMessage = (channel: string, message: string) => {
      if (channel !== this.heartbeats) return this.listener.message(message, this)
      if (!subscribed || this.feed !== feed) return
      // Redis delivers in order, so all that was announced before this heartbeat was sent has been heard.
      this.trustedUntil = Number(message) + TRUST_MS
      this.unheardBeats = 0
      this.deaf = false
      this.listener.changed()
    }
    const onClose = () => {
      this.feed = undefined
      this.hears = undefined
      this.trustedUntil = 0
      if (this.connection !== undefined) this.listener.changed()
    }
    const feed = connect({ address: this.address, access, timeoutMs, onClose, onMessage })
    this.feed = feed
    this.unheardBeats = 0
    try {
      await feed.ready
      const id = mode === "cluster" ? await feed.send<string>({ name: "cluster", args: ["MYID"] }) : undefined
      await feed.send({ name: "subscribe", args: [this.settings.channel, this.heartbeats] })
      if (this.feed === feed) this.hears = id
      this.listener.subscribed()
      subscribed = true
    } catch (error) {
      feed.close(diagnose(error))
    }
  }
}
