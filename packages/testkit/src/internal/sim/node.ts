import type { Store } from "@seawall/core"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import type { Fault, Leak } from "../../History.ts"
import { Connection } from "./connection.ts"
import type { Process } from "./loop.ts"
import type { Server } from "./server.ts"
import { Wire } from "./wire.ts"
import type { Open, World } from "./world.ts"

type Caller<Step> = (step: Step, onEnd: () => void) => void

/** What one process of a node runs. */
export interface Program<Step> {
  /** Sets it up, and gives the way to begin a call. */
  readonly build: Effect.Effect<Caller<Step>, never, Scope.Scope>
  /** For each call that is under way, the way to cancel it. */
  readonly running: ReadonlySet<() => void>
}

type Boot<Step> = (process: Process, store: Store.Service) => Program<Step>

/** One run of a node's process, from its start to its crash or stop. */
interface Life<Step = never> {
  readonly process: Process
  readonly connection: Connection
  readonly application: Program<Step>
  readonly scope: Scope.Closeable
  /** Missing while the program is being built. */
  call?: Caller<Step>
  /** Set once the node has been told to stop: what to do when it has. */
  afterStop?: () => void
  closing?: boolean
  pause?: Open<Fault> | undefined
}

/** A machine that runs a program, again and again. */
export class Node<Step> {
  readonly wire: Wire = new Wire()
  life: Life<Step> | undefined
  private readonly world: World
  private readonly server: Server
  private readonly boot: Boot<Step>
  private readonly name: string
  private readonly skewMs: number

  constructor(world: World, server: Server, boot: Boot<Step>, name: string, skewMs: number) {
    this.world = world
    this.server = server
    this.boot = boot
    this.name = name
    this.skewMs = skewMs
  }

  /** Whether it is up, awake and has no call under way. */
  get idle(): boolean {
    const { life } = this
    return life?.call !== undefined && !life.process.frozen && !life.afterStop && life.application.running.size === 0
  }

  start(): void {
    const { world, name } = this
    const process = world.spawn(this.skewMs)
    const connection = new Connection(world, this.server, process, name, this.wire)
    const application = this.boot(process, connection.service)
    const life: Life<Step> = { process, connection, application, scope: Scope.makeUnsafe() }
    this.life = life
    this.run(life, Scope.provide(application.build, life.scope), (call) => (life.call = call))
  }

  call(step: Step): void {
    const { life } = this
    life?.process.after(0, () => {
      if (!life.afterStop) life.call?.(step, () => this.drain(life))
    })
  }

  pause(millis: number): void {
    const { life, world } = this
    if (life === undefined || life.pause !== undefined) return
    life.pause = world.fault({ kind: "pause", node: this.name })
    life.process.freeze()
    world.host.after(millis, () => this.wake(life))
  }

  crash(downMs: number): void {
    if (this.life === undefined) return
    this.end(this.life)
    this.restart(this.world.fault({ kind: "crash", node: this.name }), downMs)
  }

  /** Shuts down as a service does: cancels its calls, waits for them, and closes the cache's scope. */
  stop(downMs: number): void {
    const { life, world } = this
    life?.process.after(0, () => {
      if (life.call === undefined || life.afterStop) return
      const fault = world.fault({ kind: "stop", node: this.name })
      life.afterStop = () => this.restart(fault, downMs)
      for (const cancel of Array.from(life.application.running)) cancel()
      this.drain(life)
    })
  }

  private drain(life: Life): void {
    if (!life.afterStop || life.closing || life.application.running.size > 0) return
    life.closing = true
    // Interruptions that are already under way get the rest of this millisecond.
    this.run(life, Scope.close(life.scope, Exit.void), () =>
      life.process.after(1, () => {
        this.audit(life)
        this.end(life)
        life.afterStop!()
      }),
    )
  }

  private audit({ process, connection }: Life): void {
    const left: Record<Leak["kind"], boolean> = {
      fiber: process.fibers.size > 0,
      timer: process.timers > 0,
      lease: this.server.holdsLease(connection.owners),
      connection: connection.listeners.size > 0,
    }
    for (const kind of Object.keys(left) as Array<Leak["kind"]>) {
      if (left[kind]) this.world.leaks.push({ node: this.name, at: this.world.loop.stamp(), kind })
    }
  }

  private wake(life: Life): void {
    if (life.pause === undefined) return
    life.pause.ended = this.world.loop.stamp()
    life.connection.trouble.thawed(life.pause.ended - life.pause.began)
    life.pause = undefined
    life.process.thaw()
  }

  private end(life: Life): void {
    life.process.dead = true
    life.connection.trouble.settle()
    this.wake(life)
    this.life = undefined
  }

  private restart(fault: Open<Fault>, downMs: number): void {
    if (downMs === Infinity) return
    this.world.host.after(downMs, () => {
      fault.ended = this.world.loop.stamp()
      this.start()
    })
  }

  /** A cache that cannot be built or closed breaks no law, so its defect is thrown out of the whole run. */
  private run<A>(life: Life, effect: Effect.Effect<A>, done: (value: A) => void): void {
    Effect.runForkWith(life.process.context)(effect).addObserver((exit) => {
      if (Exit.isSuccess(exit)) return done(exit.value)
      this.world.host.after(0, () => {
        throw Cause.squash(exit.cause)
      })
    })
  }
}
