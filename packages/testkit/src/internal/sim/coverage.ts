import type { FaultKind } from "../../History.ts"
import { evidenceOf } from "../laws/evidence.ts"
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

export const coverageOf = ({ history, seen }: Simulation): Record<keyof Coverage, boolean> => {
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
    holderCrashed: lookups.some(({ result, ended }) => result === undefined && ended < Infinity),
    leaseLost: seen.lostLease,
    handOff: seen.handOff,
    lookupFailed: lookups.some(({ result }) => result === "failed"),
    callerCancelled: history.calls.some(({ outcome }) => outcome?._tag === "Interrupted"),
    paused: struck("pause"),
    cutOff: struck("partition"),
    failover: struck("failover"),
    restarted: struck("restart"),
    feedLost: struck("feedLoss"),
    evicted: struck("eviction", "entryLoss", "filterLoss"),
    clockSkewed: history.skewMs > 0,
  }
}
