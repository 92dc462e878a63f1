import type { StrategyDescription } from "@seawall/core"
import type { Answer, Call, Fault, FaultKind, History, Lookup, Part, Span, Tier } from "../../History.ts"
import { FEED_LAG_MS } from "./bounds.ts"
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
  readonly tier: Tier | undefined
  readonly parts: ReadonlyArray<Part>
}

/** The faults in which a node gets no answer from the store. */
export const CUT_OFF: ReadonlyArray<FaultKind> = ["outage", "partition", "disconnect", "failover", "restart"]

/** The faults in which a node may miss an announcement, or hear it late. */
export const DEAFENING: ReadonlyArray<FaultKind> = [...CUT_OFF, "feedLoss", "pause"]

/** The strategies that are known to call the lookup as soon as the key is claimed, and only once. */
const PROMPT = [
  "nullSentinel",
  "bloom",
  "jitter",
  "distributedMutex",
  "logicalExpiry",
  "localTier",
  "fallback",
  "earlyRefresh",
  "audit",
]

export const isRead = ({ member }: Call): boolean => member.startsWith("get") || member === "refresh"

export const isWrite = ({ member }: Call): boolean =>
  member === "write" || member === "writeMany" || member === "transaction"

export const gaveValue = ({ result }: Lookup): boolean => typeof result === "number" || result === "absent"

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
  /** Whether each load is one lookup, which begins at once. */
  readonly prompt: boolean
  /** The round trips of one load. Taking and checking stamps makes three more. */
  readonly trips: number
  /** The bounds that the strategies declare, added up. */
  readonly declared: NonNullable<StrategyDescription["bounds"]>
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
      // A lookup that a closed scope left behind is no part of the cache that is built next.
      const [stop] = "key" in span ? this.faults(["stop"], span.node, span.began, Infinity) : []
      const ended = Math.min(crash?.began ?? Infinity, stop?.ended ?? Infinity)
      return { ...span, began: span.began, ended: Math.max(span.began, ended) }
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
    this.readings = this.calls.flatMap((call) => {
      if (call.outcome?._tag !== "Success") return []
      const { answers = [], tiers, parts } = call.outcome
      return answers.map((answer, index) => ({
        call,
        key: call.keys[index]!,
        answer,
        tier: tiers?.[index],
        parts: parts?.[index] ?? [],
      }))
    })
    // JSON turns an infinite bound into `null`.
    const sum = (bound: keyof Evidence["declared"]) =>
      history.strategies.reduce((sum, { bounds }) => sum + (bounds ? (bounds[bound] ?? Infinity) : 0), 0)
    this.declared = { delayMs: sum("delayMs"), longerLifeMs: sum("longerLifeMs"), lagMs: sum("lagMs") }
    this.leaseMs = this.number("distributedMutex", "lease") ?? 3_000
    this.trips = history.lookups.some(({ uses, tags }) => uses ?? tags) ? 5 : 2
    // A call of `lookupMany` that needs one of its own keys, or rests on too much, is made again.
    const parted =
      history.batched === true && history.lookups.some(({ uses, tags }) => uses ?? (history.pastLimits && tags))
    this.prompt = !parted && history.strategies.every(({ name }) => PROMPT.includes(name))
    this.leadMs = history.roundTripMs + (this.prompt ? 0 : history.loadTimeoutMs)
  }

  options(strategy: string): StrategyDescription["options"] | undefined {
    return this.history.strategies.find(({ name }) => name === strategy)?.options
  }

  /** Whether some strategy has this option set to `true`. */
  says(option: "lagsByFeed" | "mayRefuse"): boolean {
    return this.history.strategies.some(({ options }) => options[option] === true)
  }

  /** Whether two nodes can use each other's values. */
  sameVersion(node: string, other: string): boolean {
    return this.history.versions?.[node] === this.history.versions?.[other]
  }

  /** The node's lookups, of one key or of any, that share a moment with `from` to `to`. */
  lookupsOn(node: string, key: string | undefined, from: number, to: number): Array<Ended<Lookup>> {
    return (key === undefined ? this.lookups : this.lookupsOf(key))
      .during(from, to)
      .filter((each) => each.node === node)
  }

  /** The soonest that a lookup's load can have timed out. Its time runs while it is queued or held back. */
  deadlineOf({ node, key, began }: Ended<Lookup>): number {
    const { loadTimeoutMs } = this.history
    const from = began - loadTimeoutMs
    const ahead = this.options("bulkhead") ? this.lookupsOn(node, undefined, from, began) : []
    const queued = Math.min(began, ...ahead.map((lookup) => lookup.began))
    const again = this.declared.delayMs > 0 || (this.history.batched && !this.prompt)
    const retried = again ? this.lookupsOn(node, key, from, began).map((each) => each.began) : []
    return Math.min(queued, ...retried) - this.declared.delayMs + loadTimeoutMs
  }

  /** Whether a lookup was still running at `at`, past its timeout. */
  isOverdue(lookup: Ended<Lookup>, at: number): boolean {
    return !lookup.stoppable && lookup.began <= at && at < lookup.ended && this.deadlineOf(lookup) <= at
  }

  /** The first moment from `time` on at which the node has been awake and in touch for `quietMs`. */
  backInTouch(node: string, time: number, quietMs = 0): number {
    for (let last = -Infinity; last < time; ) {
      last = time
      for (const fault of this.faults([...CUT_OFF, "pause"], node, time, time + quietMs))
        time = Math.max(time, fault.ended)
    }
    return time + quietMs
  }

  /** The latest that a node which no fault deafens hears of a change that was made by `time`. */
  heardBy(time: number): number {
    return time + Math.min(this.history.feedMs ?? Infinity, FEED_LAG_MS)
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
