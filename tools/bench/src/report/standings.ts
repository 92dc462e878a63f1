/**
 * The throughput figures as tables.
 *
 * @module
 */
import type { Contestant } from "../contestants/index.ts"
import { median } from "../statistics.ts"
import type { Workload } from "../workloads.ts"
import { rate, table, time, times } from "./format.ts"

/** What one process did. */
export interface Sample {
  /** Keys a second. */
  readonly speed: number
  /** Milliseconds for a call. */
  readonly p50: number
  readonly p99: number
}

/** One contestant's processes under one workload. */
export interface Standing {
  readonly contestant: Contestant
  readonly samples: ReadonlyArray<Sample>
}

/** Every contestant's figures under one workload. */
export interface Race {
  readonly workload: Workload
  readonly standings: ReadonlyArray<Standing>
}

const middle = ({ samples }: Standing, measure: keyof Sample) => median(samples.map((sample) => sample[measure]))
const worst = ({ samples }: Standing) => Math.min(...samples.map(({ speed }) => speed))

/** The median process's keys a second. */
export const speed = (standing: Standing): number => middle(standing, "speed")

/** The libraries from fastest to slowest, then the floors. */
export const ranked = ({ standings }: Race): Array<Standing> => {
  const isFloor = (standing: Standing) => Number(standing.contestant.kind === "floor")
  return standings.toSorted((a, b) => isFloor(a) - isFloor(b) || speed(b) - speed(a))
}

/** One workload's table. */
export const raceTable = (race: Race): string =>
  table(
    [race.workload.title, "keys a second", "worst process", "p50", "p99"],
    ranked(race).map((standing) => [
      standing.contestant.kind === "seawall" ? `**${standing.contestant.label}**` : standing.contestant.label,
      rate(speed(standing)),
      rate(worst(standing)),
      time(middle(standing, "p50")),
      time(middle(standing, "p99")),
    ]),
  )

/** The Promise API is compared with what its users could take in its place. */
const yardstickOf = (race: Race, ours: Standing): Standing | undefined => {
  const { against } = race.workload
  const fastest = (test: (contestant: Contestant) => boolean) => ranked(race).find(({ contestant }) => test(contestant))
  if (ours.contestant.id !== "seawall-promise")
    return fastest(({ id, kind }) => (against ? id === against : kind === "peer"))
  return (
    fastest(({ kind }) => kind === "zod") ??
    fastest(({ kind, label }) => kind === "peer" && !label.startsWith("Effect"))
  )
}

/**
 * Seawall's median and worst process, each divided by the median of the workload's yardstick or else its fastest peer. The
 * last column divides its median by that of the peer with zod.
 */
export const summaryTable = (races: ReadonlyArray<Race>): string =>
  table(
    ["workload", "keys a second", "against", "ratio", "worst process", "target", "with zod"],
    races.flatMap((race) => {
      const { title, targets } = race.workload
      return race.standings.flatMap((ours) => {
        const other = yardstickOf(race, ours)
        if (ours.contestant.kind !== "seawall" || other === undefined || other === ours) return []
        const checked = race.standings.find(({ contestant }) => contestant.id === `${other.contestant.id}-zod`)
        const target = targets?.[ours.contestant.id]
        return [
          [
            ours.contestant.label.replace("Seawall", title),
            rate(speed(ours)),
            other.contestant.label,
            times(speed(ours) / speed(other)),
            times(worst(ours) / speed(other)),
            target === undefined ? "" : times(target),
            checked === undefined ? "" : times(speed(ours) / speed(checked)),
          ],
        ]
      })
    }),
  )
