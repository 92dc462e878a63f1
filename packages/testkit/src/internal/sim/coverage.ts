import type { Call, FaultKind, History, Part, Source } from "../../History.ts"
import { INTENT_MS } from "../laws/bounds.ts"
import { evidenceOf, isRead, isWrite } from "../laws/evidence.ts"
import type { Simulation } from "./simulate.ts"

/** In how many runs each kind of contention happened. */
export interface Coverage {
  /** A get waited on one node while another node looked its key up. */
  readonly overlappingMisses: number
  /** A row changed while a lookup of it was running. */
  readonly writeDuringLoad: number
  /** A node crashed in the middle of a lookup. */
  readonly holderCrashed: number
  /** A holder found that its lease had expired or was gone. */
  readonly leaseLost: number
  /** A waiter was handed a result that the store did not hold. */
  readonly handOff: number
  readonly lookupFailed: number
  readonly callerCancelled: number
  readonly paused: number
  readonly cutOff: number
  readonly failover: number
  /** The store came back from a snapshot. */
  readonly restarted: number
  readonly feedLost: number
  readonly evicted: number
  readonly clockSkewed: number
  /** A lookup got another key. */
  readonly nestedGet: number
  readonly twoCaches: number
  /** A tag, or a key that a lookup gets, changed while that lookup was running. */
  readonly tagChangedDuringLoad: number
  readonly innerChangedDuringLoad: number
  /** A value with tags or dependencies was served with no load. */
  readonly stampedHit: number
  /** The store lost a tag's stamp, its intents or its log. */
  readonly tagEvicted: number
  /** A lookup read a replica that lacked a change. */
  readonly replicaBehind: number
  /** Nodes of both versions looked a key up. */
  readonly twoVersions: number
  /** A transaction committed. */
  readonly transaction: number
  /** A mutation took longer than one term of its intent. */
  readonly longWrite: number
  /** A change could not reach the store, and so was owed. */
  readonly changeOwed: number
  readonly loadTimedOut: number
  /** The store refused some of a node's calls, or some keys of one, while its connection stood. */
  readonly callRefused: number
  /** A write failed inside a transaction that went on. */
  readonly failureInTransaction: number
  /** The engine warned that one of its limits had been passed. */
  readonly limitPassed: number
  /** A value was made of two versions of one inner key. */
  readonly changedBetweenReads: number
  /** A lookup made its value of another's error. */
  readonly madeOfError: number
  /** With `batched`: a key other than the first of its call had tags or dependencies. */
  readonly laterKeyStamped: number
}

/** What a check did. */
export interface Report {
  readonly seed: number
  readonly runs: number
  /** The names of the laws that held. */
  readonly laws: ReadonlyArray<string>
  readonly calls: number
  readonly lookups: number
  /** The virtual time of all the runs together. */
  readonly virtualMs: number
  readonly coverage: Coverage
}

const failedWith = ({ outcome }: Call, error: string) => outcome?._tag === "Failure" && outcome.error === error

const changedDuringLoad = ({ lookups }: History, field: "tags" | "uses", source: Source | undefined) =>
  lookups.some(
    ({ [field]: keys, began, ended = began }) =>
      keys &&
      source?.revisions.some((change) => keys.includes(change.key) && began < change.began && change.began < ended),
  )

const disagree = (parts: ReadonlyArray<Part>) =>
  parts.some(
    (one) => !one.tag && parts.some(({ key, answer, tag }) => !tag && key === one.key && answer !== one.answer),
  )

export const coverageOf = ({ histories, seen }: Simulation): Record<keyof Coverage, boolean> => {
  const [history] = histories
  const { calls } = history
  const evidence = evidenceOf(history)
  const lookups = evidence.lookups.items
  const struck = (...kinds: ReadonlyArray<FaultKind>) => history.faults.some(({ kind }) => kinds.includes(kind))
  return {
    overlappingMisses: lookups.some(({ key, node, began, ended }) =>
      evidence
        .callsOf(key)
        .during(began, ended)
        .some((call) => {
          const waited = Math.min(call.ended, ended) - Math.max(call.began, began) > 2 * history.roundTripMs + 1
          return waited && call.node !== node && call.member === "get"
        }),
    ),
    writeDuringLoad: history.revisions.some(
      ({ key, began }) => evidence.lookupsOf(key).during(began, began).length > 0,
    ),
    holderCrashed: lookups.some(
      ({ result, node, ended }) => result === undefined && evidence.faults(["crash"], node, ended, ended).length > 0,
    ),
    leaseLost: seen.lostLease === true,
    handOff: seen.handOff === true,
    lookupFailed: lookups.some(({ result }) => result === "failed"),
    callerCancelled: history.calls.some(({ outcome }) => outcome?._tag === "Interrupted"),
    paused: struck("pause"),
    cutOff: struck("partition"),
    failover: struck("failover"),
    restarted: struck("restart"),
    feedLost: struck("feedLoss"),
    evicted: struck("eviction", "entryLoss", "filterLoss"),
    clockSkewed: history.skewMs > 0,
    nestedGet: calls.some(({ nested }) => nested),
    tagChangedDuringLoad: histories.some((each) => changedDuringLoad(each, "tags", each.tags)),
    innerChangedDuringLoad: histories.some((each) => changedDuringLoad(each, "uses", each.inner ?? each)),
    stampedHit: histories.some((each) =>
      evidenceOf(each).readings.some(({ parts, tier }) => parts.length > 0 && tier !== "load"),
    ),
    tagEvicted: struck("stampLoss", "tagLoss"),
    replicaBehind: history.revisions.some(
      ({ key, began }) =>
        began >= 0 &&
        evidence
          .lookupsOf(key)
          .items.some((lookup) => began < lookup.began && lookup.began < began + (history.replicaLagMs ?? 0)),
    ),
    twoCaches: histories.length > 1,
    twoVersions: lookups.some(({ node }) => !evidence.sameVersion(node, lookups[0]!.node)),
    transaction: calls.some(({ member, versions }) => member === "transaction" && versions !== undefined),
    longWrite: evidence.calls.some(
      (call) => isWrite(call) && call.versions !== undefined && call.ended - call.began > INTENT_MS,
    ),
    changeOwed: calls.some((call) => !isRead(call) && failedWith(call, "StoreUnavailable")),
    loadTimedOut: calls.some((call) => failedWith(call, "LoadTimeout")),
    callRefused: seen.refusal === true,
    failureInTransaction: seen.failureInTransaction === true,
    limitPassed: seen.limitPassed === true,
    changedBetweenReads: histories.some((each) => evidenceOf(each).readings.some(({ parts }) => disagree(parts))),
    madeOfError: histories.some((each) => each.lookups.some(({ wentOn }) => wentOn)),
    laterKeyStamped: histories.some(({ lookups }) =>
      lookups.some(({ batch, uses, tags }, index) => batch && (uses ?? tags) && lookups[index - 1]?.batch === batch),
    ),
  }
}
