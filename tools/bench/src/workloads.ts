import type { Setup } from "./contestants/contestant.ts"

/** A ratio that Seawall's throughput should reach. */
export interface Target {
  readonly ratio: number
  /** A contestant's id, or `"best"` for the fastest peer of the run. */
  readonly against: string
}

/** One kind of traffic. */
export interface Workload {
  readonly id: string
  readonly title: string
  readonly use: Setup["use"]
  readonly inFlight: number
  /** Keys in each call of `getMany`, or 1 for `get`. */
  readonly batch: number
  readonly targets: ReadonlyArray<Target>
}

/** The workloads, in the order in which they run. */
export const workloads: ReadonlyArray<Workload> = [
  {
    id: "local",
    title: "Local hit",
    use: "local",
    inFlight: 1,
    batch: 1,
    targets: [{ ratio: 1.5, against: "effect-cache" }],
  },
  {
    id: "redis256",
    title: "Redis hit, 256 in flight",
    use: "redis",
    inFlight: 256,
    batch: 1,
    targets: [{ ratio: 1.5, against: "best" }],
  },
  {
    id: "redis1",
    title: "Redis hit, 1 in flight",
    use: "redis",
    inFlight: 1,
    batch: 1,
    targets: [{ ratio: 0.8, against: "best" }],
  },
  {
    id: "getmany",
    title: "getMany of 100",
    use: "redis",
    inFlight: 1,
    batch: 100,
    targets: [{ ratio: 1.5, against: "best" }],
  },
  {
    id: "cold",
    title: "Cold fill, 256 in flight",
    use: "fill",
    inFlight: 256,
    batch: 1,
    targets: [
      { ratio: 2, against: "bentocache" },
      { ratio: 0.6, against: "best" },
    ],
  },
]
