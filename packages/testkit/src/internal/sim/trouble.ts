import type { Fault } from "../../History.ts"
import { FEED_LAG_MS } from "../laws/bounds.ts"
import type { Process } from "./loop.ts"
import type { Open, World } from "./world.ts"

/** The round trips that a node needs after a reconnect to replay all that it owes. */
const RECOVERY_TRIPS = 6

interface Conditions {
  /** How long the store will surely stay out of reach. Zero if it is within reach. */
  readonly reachableIn: () => number
  /** Whether the node is connected, and misses no reply. */
  readonly isCalm: () => boolean
}

/** Keeps the history's record of the times when one process may have been out of touch with the store. */
export class Trouble {
  private readonly world: World
  private readonly process: Process
  private readonly node: string
  private readonly conditions: Conditions
  private record: Open<Fault> | undefined
  private calmTrips = 0

  constructor(world: World, process: Process, node: string, conditions: Conditions) {
    this.world = world
    this.process = process
    this.node = node
    this.conditions = conditions
  }

  /** The node may be out of touch from now until it has recovered. */
  disturb(): void {
    this.calmTrips = 0
    if (this.record === undefined) this.awaitCalm()
    this.become("partition")
  }

  /** After a long freeze, a node whose store is within reach has no reason to think itself cut off. */
  thawed(afterMs: number): void {
    if (this.record && afterMs >= FEED_LAG_MS && this.conditions.reachableIn() <= 0) this.become("disconnect")
  }

  /** Ends the record, for a process that is gone or has recovered. */
  settle(): void {
    if (this.record !== undefined) this.record.ended = this.world.loop.stamp()
    this.record = undefined
  }

  private become(kind: "partition" | "disconnect"): void {
    if (this.record?.kind === kind) return
    const next = this.world.fault({ kind, node: this.node })
    this.settle()
    this.record = next
  }

  // Counted on the process's own timers, so that a freeze does not pass for time to recover in.
  private awaitCalm(): void {
    this.process.after(Math.max(this.world.roundTripMs + 20, this.conditions.reachableIn()), () => {
      this.calmTrips = this.conditions.isCalm() ? this.calmTrips + 1 : 0
      if (this.calmTrips > RECOVERY_TRIPS) this.settle()
      else this.awaitCalm()
    })
  }
}
