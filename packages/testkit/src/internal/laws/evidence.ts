import type { StrategyDescription } from "@seawall/core"
import type { Answer, Call, Fault, FaultKind, History, Lookup, Span } from "../../History.ts"
import { type Closed, indexBy, Spans } from "./search.ts"

/** What a law found: what went wrong, and the key and the time that the timeline should show. */
export interface Finding {
  readonly message: string
  readonly key?: string | undefined
  readonly from?: number | undefined
  readonly to?: number | undefined
}

export type Ended<T extends Span> = T & Closed

/** One key's part of a read that succeeded. */
export interface Reading {
  readonly call: Ended<Call>
  readonly key: string
  readonly answer: Answer
}

/** The faults in which a node gets no answer from the store. */
export const CUT_OFF: ReadonlyArray<FaultKind> = ["outage", "partition", "failover", "restart"]

/** The strategies that are known to call the lookup as soon as the key is claimed, and only once. */
const PROMPT = ["nullSentinel", "bloom", "jitter", "distributedMutex", "logicalExpiry", "localTier", "fallback"]

export const isRead = ({ member }: Call): boolean => member === "get" || member === "getMany" || member === "refresh"

/** A history, indexed. Whatever a crash cut short ends at that crash, and whatever else did not end never does. */
export class Evidence {
  readonly history: History
  readonly calls: ReadonlyArray<Ended<Call>>
  readonly lookups: Spans<Ended<Lookup>>
  readonly readings: ReadonlyArray<Reading>
  readonly lookupsOf: (key: string) => Spans<Ended<Lookup>>
  readonly callsOf: (key: string) => Spans<Ended<Call>>
  /** The calls of `invalidateAll`. */
  readonly clears: Spans<Ended<Call>>
  readonly leaseMs: number
  /** How long before its lookup began a lease may have been granted. A `load` hook can hold a lookup back. */
  readonly leadMs: number
  private readonly allFaults: Spans<Ended<Fault>>

  constructor(history: History) {
    this.history = history
    this.allFaults = new Spans(history.faults.map((fault) => ({ ...fault, ended: fault.ended ?? Infinity })))
    const close = <T extends Call | Lookup>(span: T): Ended<T> => {
      if (span.ended !== undefined) return span as Ended<T>
      // Its last record may have been stamped just after the signal that killed its node was.
      const crash = this.faults(["crash"], span.node, span.began, Infinity).find(
        (crash) => crash.began >= span.began - history.roundTripMs,
      )
      return { ...span, began: span.began, ended: Math.max(span.began, crash?.began ?? Infinity) }
    }
    this.calls = history.calls.map(close).sort((a, b) => a.began - b.began)
    this.lookups = new Spans(history.lookups.map(close))
    this.lookupsOf = indexBy(
      this.lookups.items,
      ({ key }) => [key],
      (group) => new Spans(group),
    )
    this.callsOf = indexBy(
      this.calls,
      ({ keys }) => keys,
      (group) => new Spans(group),
    )
    this.clears = new Spans(this.calls.filter(({ member }) => member === "invalidateAll"))
    this.readings = this.calls.flatMap((call) =>
      call.outcome?._tag === "Success"
        ? (call.outcome.answers ?? []).map((answer, index) => ({ call, key: call.keys[index]!, answer }))
        : [],
    )
    this.leaseMs = this.number("distributedMutex", "lease") ?? 3_000
    const prompt = history.strategies.every(({ name }) => PROMPT.includes(name))
    this.leadMs = history.roundTripMs + (prompt ? 0 : history.loadTimeoutMs)
  }

  options(strategy: string): StrategyDescription["options"] | undefined {
    return this.history.strategies.find(({ name }) => name === strategy)?.options
  }

  /** Whether a lookup was still running at `at`, past its timeout. In a bulkhead its time ran from when it was queued. */
  isOverdue({ node, key, began, ended }: Ended<Lookup>, at: number): boolean {
    const { loadTimeoutMs } = this.history
    const askers = this.options("bulkhead") ? this.callsOf(key).during(began - loadTimeoutMs, began) : []
    const queued = Math.min(began, ...askers.flatMap((call) => (call.node === node ? [call.began] : [])))
    return began <= at && at < ended && queued + loadTimeoutMs <= at
  }

  /** A numeric option. JSON turns an infinite one into `null`, which is read back here. */
  number(strategy: string, option: string): number | undefined {
    const options = this.options(strategy)
    return options && Number(options[option] ?? Infinity)
  }

  /** The faults of these kinds that struck the node, or any node, at some moment from `from` to `to`. */
  faults(kinds: ReadonlyArray<FaultKind>, node: string | undefined, from: number, to: number): Array<Ended<Fault>> {
    return this.allFaults
      .during(from, to)
      .filter((fault) => kinds.includes(fault.kind) && (node === undefined || (fault.node ?? node) === node))
  }

  /** The moments at which the store may have lost the key's lease and intents. */
  losses(key: string, from: number, to: number): Array<Ended<Fault>> {
    return this.faults(["eviction", "failover", "restart"], undefined, from, to).filter(
      (fault) => (fault.key ?? key) === key,
    )
  }

  /** For how long, from `from` to `to`, these faults lasted on the node. */
  timeIn(kinds: ReadonlyArray<FaultKind>, node: string, from: number, to: number): number {
    return this.faults(kinds, node, from, to).reduce(
      (sum, fault) => sum + Math.min(fault.ended, to) - Math.max(fault.began, from),
      0,
    )
  }
}

const known = new WeakMap<History, Evidence>()

/** Indexes a history once for all the laws. */
export const evidenceOf = (history: History): Evidence =>
  known.get(history) ?? known.set(history, new Evidence(history)).get(history)!
