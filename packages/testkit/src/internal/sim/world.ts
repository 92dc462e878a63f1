import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Logger from "effect/Logger"
import * as Metric from "effect/Metric"
import * as References from "effect/References"
import type { Fault, Leak } from "../../History.ts"
import type { Scenario, Target } from "../../Scenario.ts"
import { Loop, Process, seededRandom } from "./loop.ts"
import { type Open, Table } from "./table.ts"
import type { Slow } from "./wire.ts"

export type { Open } from "./table.ts"

/** What every part of one run shares: the time, the database, and the record of what happened. */
export class World {
  readonly loop: Loop = new Loop()
  readonly scenario: Scenario
  /** Runs the store, the database and the network. It is never frozen or killed. */
  readonly host: Process
  readonly tables: Readonly<Record<Target, Table>> = {
    first: new Table(this.loop),
    second: new Table(this.loop),
    tags: new Table(this.loop),
  }
  readonly faults: Array<Open<Fault>> = []
  readonly leaks: Array<Leak> = []
  /** What no history shows, and so is only ever used for the report. */
  readonly seen: Partial<
    Record<"lostLease" | "handOff" | "refusal" | "failureInTransaction" | "limitPassed", boolean>
  > = {}
  /** The first throw of a `changed` hook, which the engine only logs. */
  brokenHook: string | undefined
  /** The longest that a call of the store takes when it is answered. */
  readonly roundTripMs: number
  private readonly services: Context.Context<never>
  private readonly random

  constructor(scenario: Scenario, services: Context.Context<never>) {
    this.scenario = scenario
    const slowest = (leg: Slow["do"]) => Math.max(0, ...scenario.steps.map((step) => (step.do === leg ? step.byMs : 0)))
    this.roundTripMs = 2 * (scenario.latencyMs ?? 0) + slowest("slowRequests") + slowest("slowReplies")
    this.random = seededRandom(scenario.seed ?? 0)
    const logger = Logger.make(({ logLevel, message, cause }) => {
      const [text, thrown = Cause.squash(cause)] = [message].flat() as Array<unknown>
      if (scenario.limits && / over \d+ |in smaller calls/.test(`${text}`)) this.seen.limitPassed = true
      if (logLevel === "Error" && /changed hook .* threw/.test(`${text}`)) this.brokenHook ??= `${text}: ${thrown}`
    })
    this.services = services.pipe(
      Context.add(Metric.MetricRegistry, new Map()),
      Context.add(References.CurrentLoggers, new Set([logger])),
      Context.add(References.TracerEnabled, false),
    )
    this.host = this.spawn(0)
  }

  spawn(skewMs: number): Process {
    return new Process(this.loop, this.services, this.random.nextIntUnsafe(), skewMs)
  }

  /** A whole number from 0 to `most`. */
  upTo(most = 0): number {
    return most === 0 ? 0 : Math.floor(this.random.nextDoubleUnsafe() * (most + 1))
  }

  /** The time that one leg of a store call takes. Most are quick, so that several round trips can overtake a slow one. */
  leg(): number {
    const { latencyMs = 0 } = this.scenario
    return this.upTo(this.upTo(4) === 0 ? latencyMs : Math.ceil(latencyMs / 20))
  }

  /** Records the beginning of a fault. */
  fault(fault: Omit<Fault, "began">): Open<Fault> {
    const open = { ...fault, began: this.loop.stamp() }
    this.faults.push(open)
    return open
  }
}
