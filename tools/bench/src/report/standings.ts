/**
 * The throughput figures as tables, and what follows from them.
 *
 * @module
 */
import type { Contestant } from "../contestants/index.ts"
import { median } from "../statistics.ts"
import type { Workload } from "../workloads.ts"
import { rate, table, time, times, verdict } from "./format.ts"

/** One contestant's figures under one workload. */
export interface Standing {
  readonly contestant: Contestant
  /** Keys a second, in each round. */
  readonly rounds: ReadonlyArray<number>
  /** Milliseconds for a call. */
  readonly p50: number
  readonly p99: number
}

/** Every contestant's figures under one workload. */
export interface Race {
  readonly workload: Workload
  readonly standings: ReadonlyArray<Standing>
}

/** The median round's keys a second. */
export const speed = (standing: Standing): number => median(standing.rounds)

/** The libraries from fastest to slowest, then the floors. */
export const ranked = ({ standings }: Race): Array<Standing> => {
  const isFloor = (standing: Standing) => Number(standing.contestant.kind === "floor")
  return standings.toSorted((a, b) => isFloor(a) - isFloor(b) || speed(b) - speed(a))
}

const seawallIn = (race: Race) => race.standings.find(({ contestant }) => contestant.kind === "seawall")
const peersIn = (race: Race) => ranked(race).filter(({ contestant }) => contestant.kind === "peer")

/** One workload's table. */
export const raceTable = (race: Race): string => {
  const seawall = seawallIn(race)
  return table(
    [race.workload.title, "keys a second", "slowest to fastest round", "p50", "p99", "Seawall ÷ this"],
    ranked(race).map((standing) => [
      standing === seawall ? `**${standing.contestant.label}**` : standing.contestant.label,
      rate(speed(standing)),
      `${rate(Math.min(...standing.rounds))} to ${rate(Math.max(...standing.rounds))}`,
      time(standing.p50),
      time(standing.p99),
      seawall && standing !== seawall ? times(speed(seawall) / speed(standing)) : "",
    ]),
  )
}

/** Each target whose contestants both ran, with the ratio reached. */
export const targetTable = (races: ReadonlyArray<Race>): string =>
  table(
    ["workload", "against", "ratio", "target", "result"],
    races.flatMap((race) =>
      race.workload.targets.flatMap(({ ratio, against }) => {
        const seawall = seawallIn(race)
        const peer = peersIn(race).find(({ contestant }) => against === "best" || against === contestant.id)
        if (seawall === undefined || peer === undefined) return []
        const reached = speed(seawall) / speed(peer)
        const label = against === "best" ? `the best peer, ${peer.contestant.label}` : peer.contestant.label
        return [[race.workload.title, label, times(reached), `${ratio}×`, verdict(reached >= ratio)]]
      }),
    ),
  )

const MEASURES: ReadonlyArray<readonly [win: string, cost: (standing: Standing) => number]> = [
  ["more keys a second", (standing) => 1 / speed(standing)],
  ["a lower p50", (standing) => standing.p50],
  ["a lower p99", (standing) => standing.p99],
]

/** The peers that beat Seawall, by workload and measure. */
export const peerWins = (races: ReadonlyArray<Race>): string =>
  table(
    ["workload", ...MEASURES.map(([win]) => win)],
    races.flatMap((race) => {
      const seawall = seawallIn(race)
      const peers = peersIn(race)
      if (seawall === undefined || peers.length === 0) return []
      const winners = MEASURES.map(([, cost]) => peers.filter((peer) => cost(peer) < cost(seawall)))
      const names = winners.map((group) => group.map(({ contestant }) => contestant.label).join(", ") || "none")
      return [[race.workload.title, ...names]]
    }),
  )
