import { randomUUID } from "node:crypto"
import { setTimeout as sleep } from "node:timers/promises"
import { Store, StoreError, Time } from "@seawall/core"
import type { Access, Address } from "./access.ts"
import { type Connection, closed, connect } from "./connection.ts"
import { diagnose, type Failure } from "./failures.ts"
import type { Mode } from "./serverKind.ts"
import type { Timing } from "./timing.ts"

const HEARTBEAT_MS = 500
/** Short of the limit, so that the read which follows the end of trust still lands within it. */
const TRUST_MS = Store.MAX_FEED_LAG_MS - 250
const FIRST_RETRY_MS = 25
const LAST_RETRY_MS = 500
/** How long the first attempt may spend on a loss before it counts as ended: time to wait for a repair, and to drop. */
const RECOVERY_WAIT_MS = 3_000

/** What a heartbeat carries. */
export interface Beat {
  /** Since when the feed has been subscribed, by `performance.now()`, or `undefined` without a feed. */
  readonly hearingSince: number | undefined
  /** A text to publish. */
  readonly echo?: readonly [channel: string, text: string] | undefined
}

/** What a primary's user does with one command connection, from its start to its end. */
export interface Attendant {
  /**
   * Rejects unless the server is fit for use. Making good a loss may take a while, which it says through `onDelay`.
   * The server can take changes meanwhile, from `onVetted` on.
   */
  readonly admit: (onVetted: () => void, onDelay: (why: StoreError) => void) => Promise<void>
  /** Makes a call that only a working primary accepts, and rejects if the server is no longer fit for use. */
  readonly beat: (beat: Beat) => Promise<void>
  /** On Cluster, the server's node id, once it is admitted. */
  readonly nodeId: () => string | undefined
}

/** What every primary of one store has in common. */
export interface PrimarySettings {
  readonly accessTo: (address: Address) => Access
  readonly mode: Mode
  /** The channel to listen to. Heartbeats use channels under its name. */
  readonly channel: string
  readonly attend: (connection: Connection, primary: Primary) => Attendant
  readonly timing: Timing
  /** Epoch milliseconds, by the node's `Clock`. */
  readonly now: () => number
}

/** What a primary reports. */
export interface PrimaryListener {
  readonly message: (text: string, heardOn: Primary) => void
  /** Announcements may have been missed up to now. */
  readonly subscribed: () => void
  /** A connection that was in use is gone. */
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
  /** The same, but already while a loss is being made good. It is for changes alone, which no loss makes wrong. */
  forChanges: Connection | undefined
  /** Why there is no connection. `undefined` until the first attempt ends. */
  failure: Failure | undefined
  /** The latest time, by `performance.now()`, from which `failure` alone has kept the server out of reach. */
  failingFrom: number = performance.now()
  /** When it was last in use, or else when it was first heard of. */
  downSince: number = performance.now()
  /** Why there is no feed, and how many attempts in a row have failed to get one. */
  feedFailure: { readonly why: Failure; readonly attempts: number } | undefined
  /** The highest hash slot that the latest layout gives it. */
  lastHashSlot: number | undefined
  /** Until when its feed can be trusted for copies in this process. */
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
  private hearingSince: number | undefined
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
    for (let failures = 1; !signal.aborted; failures++) {
      const began = performance.now()
      await this.serve()
      if (performance.now() - began > 4 * LAST_RETRY_MS) failures = 1
      const retryMs = Time.backOff(failures, FIRST_RETRY_MS, LAST_RETRY_MS)
      // The spread keeps a fleet from reconnecting in step.
      await sleep(retryMs * (1 - Math.random() / 2), undefined, { signal }).catch(() => {})
    }
  }

  /** One command connection's whole life. */
  private async serve(): Promise<void> {
    const { accessTo, timing, attend } = this.settings
    let workingAt = performance.now()
    const report = (why: Failure) => {
      this.failure = why
      this.failingFrom = workingAt
      this.listener.changed()
    }
    const onClose = (why: Failure) => {
      const wasInUse = this.connection !== undefined
      this.connection = this.forChanges = undefined
      this.deaf = false
      this.feed?.close(why)
      this.trustedUntil = 0
      this.feedFailure = undefined
      if (wasInUse) {
        this.downSince = performance.now()
        this.listener.lost()
      }
      report(why)
      this.settle()
    }
    const commands = connect({ address: this.address, access: accessTo(this.address), timing, onClose })
    this.commands = commands
    try {
      await commands.ready
      const attendant = attend(commands, this)
      const onVetted = () => (this.forChanges = commands.signal.aborted ? undefined : commands)
      await attendant.admit(onVetted, (why) => {
        report(why)
        if (performance.now() - workingAt > RECOVERY_WAIT_MS) this.settle()
      })
      await attendant.beat({ hearingSince: undefined })
      commands.signal.throwIfAborted()
      this.connection = this.forChanges = commands
      this.failure = undefined
      for (;;) {
        const checkedAt = performance.now()
        await this.checkFeed(attendant)
        workingAt = checkedAt
        this.listener.changed()
        this.settle()
        await sleep(HEARTBEAT_MS, undefined, { signal: commands.signal })
      }
    } catch (error) {
      commands.close(diagnose(error))
    }
  }

  /** Sends a heartbeat, and mends the feed if that does not come back. Only a failure of the commands is thrown. */
  private async checkFeed(attendant: Attendant): Promise<void> {
    if (this.feed === undefined) {
      await attendant.beat({ hearingSince: undefined })
      this.foundDeaf()
      await this.subscribe(attendant.nodeId())
    }
    const { feed, hearingSince } = this
    const sentAt = this.settings.now()
    const ping = () => feed?.send({ name: "ping", args: [] })
    // A Cluster would copy a published heartbeat to every node. Once one has shown that both connections lead to the
    // same server, a PING does as well, since its answer is behind all that was published there.
    if (this.settings.mode === "cluster" && this.trustedUntil > 0) {
      await attendant.beat({ hearingSince })
      await ping()?.then(
        () => this.feed === feed && this.trust(sentAt),
        () => {},
      )
      return
    }
    this.unheardBeats++
    await attendant.beat({ hearingSince, echo: [this.heartbeats, String(sentAt)] })
    // The heartbeat is ahead of this PING's answer, unless the two connections lead to different servers.
    if (this.unheardBeats > 0) await ping()?.catch(() => {})
    if (this.unheardBeats > 1) feed?.close(new StoreError({ message: "its heartbeats do not come back" }))
  }

  /**
   * A server that dies may close the feed first, so only one that answers afterwards is deaf. Until then the last
   * heartbeat still covers copies, which would otherwise all be loaded anew at the start of an outage.
   */
  private foundDeaf(): void {
    if (this.connection === undefined || this.feed !== undefined) return
    this.deaf = true
    this.trustedUntil = 0
    this.listener.changed()
  }

  /** All that was announced before `sentAt` has been heard. */
  private trust(sentAt: number): void {
    this.trustedUntil = sentAt + TRUST_MS
    this.unheardBeats = 0
    this.deaf = false
    this.feedFailure = undefined
    this.listener.changed()
  }

  private async subscribe(nodeId: string | undefined): Promise<void> {
    const { accessTo, timing } = this.settings
    if (this.connection === undefined) return
    const onMessage = (channel: string, message: string) => {
      if (channel !== this.heartbeats) this.listener.message(message, this)
      else if (this.feed === feed && this.hearingSince !== undefined) this.trust(Number(message))
    }
    const onClose = (why: Failure) => {
      if (this.trustedUntil === 0) this.feedFailure = { why, attempts: (this.feedFailure?.attempts ?? 0) + 1 }
      this.feed = undefined
      this.hears = undefined
      this.hearingSince = undefined
      const answered = () => this.foundDeaf()
      this.connection?.send({ name: "ping", args: [] }).then(answered, answered)
    }
    const feed = connect({ address: this.address, access: accessTo(this.address), timing, onClose, onMessage })
    this.feed = feed
    this.unheardBeats = 0
    try {
      await feed.ready
      // Each channel has an answer of its own.
      await Promise.all(
        [this.settings.channel, this.heartbeats].map((name) => feed.send({ name: "subscribe", args: [name] })),
      )
      if (this.feed !== feed) return
      this.hears = nodeId
      this.listener.subscribed()
      this.hearingSince = performance.now()
    } catch (error) {
      feed.close(diagnose(error))
    }
  }
}
