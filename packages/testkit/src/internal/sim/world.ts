import { Context, Metric, References } from "effect"
import type { Call, Fault, Leak, Lookup, Revision } from "../../History.ts"
import type { Scenario } from "../../Scenario.ts"
import { Loop, Process, seededRandom } from "./loop.ts"

export type Open<T> = { -readonly [Field in keyof T]: T[Field] }

/** What every part of one run shares: the time, the database, and the record of what happened. */
export class World {
  readonly loop: Loop = new Loop()
  readonly scenario: Scenario
  /** Runs the store, the database and the network. It is never frozen or killed. */
  readonly host: Process
  readonly calls: Array<Open<Call>> = []
  readonly lookups: Array<Open<Lookup>> = []
  readonly revisions: Array<Revision> = []
  readonly faults: Array<Open<Fault>> = []
  readonly leaks: Array<Leak> = []
  /** Seen inside the store, and so only ever used for the report. */
  readonly seen: { lostLease: boolean; handOff: boolean } = { lostLease: false, handOff: false }
  private readonly rows = new Map<string, Revision>()
  private readonly services: Context.Context<never>
  private readonly random

  constructor(scenario: Scenario, services: Context.Context<never>) {
    this.scenario = scenario
    this.random = seededRandom(scenario.seed ?? 0)
    this.services = services.pipe(
      Context.add(Metric.MetricRegistry, new Map()),
      Context.add(References.CurrentLoggers, new Set()),
      Context.add(References.TracerEnabled, false),
    )
    this.host = this.spawn(0)
    for (const key of ["x", "y"]) this.record({ key, version: 1, exists: true, began: -1, ended: -1 })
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

  /** The row's version, or `undefined` when there is no row. */
  read(key: string): number | undefined {
    if (!this.rows.has(key)) this.record({ key, version: 0, exists: false, began: -1, ended: -1 })
    const row = this.rows.get(key)!
    return row.exists ? row.version : undefined
  }

  keys(): Array<string> {
    return [...this.rows.values()].filter((row) => row.exists).map((row) => row.key)
  }

  /** Changes a row, and gives its new version. */
  edit(key: string, deletes: boolean | undefined, node?: string): number {
    this.read(key)
    const at = this.loop.stamp()
    const version = this.rows.get(key)!.version + 1
    this.record({ key, version, exists: !deletes, began: at, ended: at, node })
    return version
  }

  /** Records the beginning of a fault. */
  fault(fault: Omit<Fault, "began">): Open<Fault> {
    const open = { ...fault, began: this.loop.stamp() }
    this.faults.push(open)
    return open
  }

  private record(revision: Revision): void {
    this.rows.set(revision.key, revision)
    this.revisions.push(revision)
  }
}
