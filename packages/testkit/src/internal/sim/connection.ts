import { Store, StoreError } from "@seawall/core"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { type Interceptor, type Items, intercept } from "../intercept.ts"
import type { Process } from "./loop.ts"
import { Recovery } from "./recovery.ts"
import { refusing } from "./refusing.ts"
import type { Server } from "./server.ts"
import { Trouble } from "./trouble.ts"
import type { Wire } from "./wire.ts"
import type { World } from "./world.ts"

const TIMEOUT_MS = 250
const RECONNECT_MS = 100
const HEARTBEAT_MS = 500
/** For how long a node's finding that it is cut off holds, unless it finds so again. */
const CUT_OFF_MS = 1_750

type Listener = (event: Store.FeedEvent) => void

const message = "the simulated store is out of reach"
const unreachable = Exit.fail(new StoreError({ message, transient: true }))
/** A `Put` whose answer was lost may have run, so it must not be made again. */
const unanswered = Exit.fail(new StoreError({ message }))

const CHANGES = ["Invalidate", "Intend", "Put", "Expire", "clear"]

/** One process's client of the store: a `CacheStore` that keeps its promises over a wire that does not. */
export class Connection {
  readonly owners: Set<string> = new Set()
  readonly listeners: Set<Listener> = new Set()
  readonly trouble: Trouble
  private readonly world: World
  private readonly server: Server
  private readonly process: Process
  private readonly node: string
  private readonly wire: Wire
  private readonly recovery: Recovery
  /** For each call that awaits its reply, the way to end it. */
  private readonly pending = new Set<() => void>()
  private connected = true
  /** Counts the losses of the connection. What was on its way on an earlier one never arrives. */
  private epoch = 0
  private lostCalls = 0
  private missedEvents = false
  private lastDeliveryAt = 0

  constructor(world: World, server: Server, process: Process, node: string, wire: Wire) {
    this.world = world
    this.server = server
    this.process = process
    this.node = node
    this.wire = wire
    this.recovery = new Recovery(world, server)
    this.trouble = new Trouble(world, process, node, {
      reachableIn: () => Math.max(wire.troubledUntil - world.loop.now, server.doubted ? 1 : 0),
      isCalm: () => this.connected && world.loop.now >= wire.troubledUntil && this.lostCalls === 0,
    })
    if (server.doubted) this.drop()
    else if (world.loop.now < wire.troubledUntil) this.trouble.disturb()
    process.after(HEARTBEAT_MS, () => this.beatForever())
  }

  readonly service: Store.Service = {
    open: (cache, onEvent) => {
      const listener: Listener = (event) => onEvent(event)
      const hear = (event: Store.FeedEvent) => {
        if (event._tag === "Changed" || event._tag === "Cleared")
          this.recovery.note(cache, "key" in event ? event.key : undefined)
        this.tell(event, listener)
      }
      const announce: Listener = (event) => event._tag !== "Link" && this.publish(() => hear(event))
      // The logs are surveyed as they are opened. That is a part of starting, which uses up no mishap and no seeded draw.
      let opening = cache === Store.TAGS
      const send: Interceptor = (call, items) => {
        const starts = opening && items()[0]?.name === "Survey"
        if (starts) opening = false
        return starts ? this.sendAtOnce(call) : this.send(cache, call, items())
      }
      const subscribe = Effect.sync(() => {
        this.listeners.add(listener)
        if (!this.connected) this.tellCutOff(this.world.loop.now, listener)
        else if (cache !== Store.TAGS) this.beat()
      })
      const refuses = this.world.scenario.steps.some((step) => step.do === "refuse" && step.node === this.node)
      return this.server
        .open(cache, this.node, announce, (owner) => this.owners.add(owner))
        .pipe(
          Effect.tap(Effect.acquireRelease(subscribe, () => Effect.sync(() => this.listeners.delete(listener)))),
          Effect.map((namespace) => (refuses ? refusing(namespace, this.wire, this.world) : namespace)),
          Effect.map((namespace) => intercept(namespace, send)),
        )
    },
  }

  /** The store has gone back in time, and its connections are gone. */
  loseServer(): void {
    this.recovery.lost(this.connected && !this.process.frozen)
    this.drop()
  }

  /** Drops the connection. Calls fail at once until it is back, and those that are under way may still land. */
  drop(): void {
    this.trouble.disturb()
    if (!this.connected) return
    const { loop, faults, scenario } = this.world
    if (this.lastDeliveryAt >= loop.now) {
      // What was on its way down the feed never arrives.
      faults.push({ kind: "feedLoss", node: this.node, began: loop.now - (scenario.feedMs ?? 0), ended: loop.stamp() })
    }
    this.connected = false
    this.missedEvents = true
    this.epoch++
    const droppedAt = loop.now
    this.process.after(0, () => {
      this.tell({ _tag: "Disconnected" })
      this.tellCutOff(droppedAt)
      for (const end of Array.from(this.pending)) end()
      this.reconnect()
    })
  }

  private get cut(): boolean {
    return this.world.loop.now < this.wire.cutUntil
  }

  private get clock(): number {
    return Context.get(this.process.context, Clock.Clock).currentTimeMillisUnsafe()
  }

  /** What failed while the process was frozen says nothing of the store. Only an attempt since then does. */
  private tellCutOff(triedAt: number, only?: Listener): void {
    const cutOffUntil = triedAt > this.process.wokeAt ? this.clock + CUT_OFF_MS : 0
    this.tell({ _tag: "Link", reachable: false, trustedUntil: 0, cutOffUntil }, only)
  }

  private reconnect(): void {
    const triedAt = this.world.loop.now
    this.process.after(RECONNECT_MS, () => {
      if (triedAt < this.process.wokeAt) return this.reconnect()
      if (this.cut || !this.recovery.admit()) {
        this.tellCutOff(triedAt)
        return this.reconnect()
      }
      this.connected = true
      this.tell({ _tag: "Link", reachable: true, trustedUntil: 0 })
      this.beat()
    })
  }

  /** A message will get no answer, which the node finds out when its timeout has passed. */
  private lose(sentAt: number, epoch: number): void {
    if (this.process.dead || epoch !== this.epoch) return
    this.trouble.disturb()
    this.lostCalls++
    this.process.after(Math.max(0, sentAt + TIMEOUT_MS - this.world.loop.now), () => {
      this.lostCalls--
      if (epoch === this.epoch) this.drop()
    })
  }

  private sendAtOnce<A>(call: Effect.Effect<A, StoreError>): Effect.Effect<A, StoreError> {
    return Effect.callback((resume) =>
      this.connected && !this.cut ? this.server.serve(call, resume) : resume(unreachable),
    )
  }

  private send<A>(cache: string, call: Effect.Effect<A, StoreError>, items: Items): Effect.Effect<A, StoreError> {
    return Effect.callback<A, StoreError>((resume) => {
      if (!this.connected) return resume(unreachable)
      const { world, wire, epoch } = this
      const sentAt = world.loop.now
      const mishap = wire.mishapFor(items)
      const puts = items.some(({ name }) => name === "Put")
      const abandon = () => this.pending.delete(abandon) && resume(puts ? unanswered : unreachable)
      const end = (exit: Exit.Exit<A, StoreError>) => {
        for (const { name, key } of items) if (CHANGES.includes(name)) this.recovery.note(cache, key)
        if (this.pending.delete(abandon)) resume(exit)
      }
      this.pending.add(abandon)

      const reply = (exit: Exit.Exit<A, StoreError>) => {
        if (this.cut || mishap?.fate === "loseReply") this.lose(sentAt, epoch)
        else
          this.process.after(
            world.leg() + wire.slowness("slowReplies", items, world.loop.now),
            () => epoch === this.epoch && end(exit),
          )
      }
      if (mishap?.fate === "delayRequest") {
        const delay = TIMEOUT_MS + mishap.ms
        world.fault({
          kind: "partition",
          node: this.node,
          ended: sentAt + delay + 2 * (world.scenario.latencyMs ?? 0) + 1,
        })
        // A `Put` bears a deadline, which has passed by the time that its caller is told of the failure.
        if (!puts) world.host.after(delay, () => this.server.serve(call))
        return this.lose(sentAt, epoch)
      }
      world.host.after(world.leg() + wire.slowness("slowRequests", items, sentAt), () => {
        if (this.cut || mishap?.fate === "loseRequest") this.lose(sentAt, epoch)
        else this.server.serve(call, reply)
      })
    })
  }

  private tell(event: Store.FeedEvent, only?: Listener): void {
    for (const listener of this.listeners) if (only === undefined || listener === only) listener(event)
  }

  /** Sends something down the feed, which keeps its order and may lose it. */
  private publish(deliver: () => void): void {
    const { world, epoch } = this
    const { now } = world.loop
    if (!this.connected || this.cut || now < this.wire.silentUntil) return void (this.missedEvents = true)
    this.lastDeliveryAt = Math.max(this.lastDeliveryAt, now + world.upTo(world.scenario.feedMs))
    this.process.after(this.lastDeliveryAt - now, () => epoch === this.epoch && deliver())
  }

  /** A heartbeat travels behind the announcements, so its arrival shows that all earlier ones have arrived or are lost. */
  private beat(): void {
    if (!this.connected) return
    if (this.cut) return this.lose(this.world.loop.now, this.epoch)
    const now = this.clock
    const missed = this.missedEvents
    this.missedEvents = false
    if (missed) this.recovery.missed()
    this.publish(() => {
      if (missed) this.tell({ _tag: "Cleared" })
      this.tell({ _tag: "Link", reachable: true, trustedUntil: now + Store.MAX_FEED_LAG_MS })
    })
    // A heartbeat that is lost hides no change.
    if (this.missedEvents) this.missedEvents = missed
  }

  private beatForever(): void {
    this.beat()
    this.process.after(HEARTBEAT_MS, () => this.beatForever())
  }
}
