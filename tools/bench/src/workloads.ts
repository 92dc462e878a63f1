import type { Setup } from "./contestants/contestant.ts"

/** One kind of traffic. */
export interface Workload extends Pick<Setup, "use" | "variant"> {
  readonly id: string
  readonly title: string
  readonly inFlight: number
  /** Keys in each call of `getMany`, or 1 for `get`. */
  readonly batch: number
  /** The ids of the contestants that take part. */
  readonly entrants: ReadonlyArray<string>
  /** The contestant that the summary compares Seawall with, in place of the fastest peer. */
  readonly against?: string
}

const TAGGING = ["async-cache-dedupe", "bentocache"]
const CLUSTERING = [...TAGGING, "cache-manager", "cachified"]
const PEERS = ["persisted-cache", ...CLUSTERING]
const ON_REDIS = ["seawall", ...PEERS, "floor-effect", "floor-bare"]

const local = { use: "local", inFlight: 1, batch: 1, against: "effect-cache" } as const
const lone = { use: "redis", inFlight: 1, batch: 1 } as const
const busy = { use: "redis", inFlight: 256, batch: 1 } as const
const change = { inFlight: 1, batch: 1, entrants: ["seawall", "floor-del"], against: "floor-del" }

/** The workloads, in the order in which they run. */
export const workloads: ReadonlyArray<Workload> = [
  { ...local, id: "local", title: "Local hit", entrants: ["seawall", "effect-cache", ...PEERS, "floor-clock"] },
  { ...local, id: "local-tags", title: "Local hit, 3 tags", variant: "tags", entrants: ["seawall", "effect-cache"] },
  {
    ...local,
    id: "local-struct",
    title: "Local hit, struct key",
    variant: "struct",
    entrants: ["seawall", "effect-cache", "async-cache-dedupe"],
  },
  { ...busy, id: "redis256", title: "Redis hit, 256 in flight", entrants: [...ON_REDIS, "seawall-verified"] },
  { ...lone, id: "redis1", title: "Redis hit, 1 in flight", entrants: ON_REDIS },
  { ...lone, id: "getmany", title: "getMany of 100", batch: 100, entrants: [...ON_REDIS, "seawall-verified"] },
  {
    ...lone,
    id: "large",
    title: "A 90 kB value",
    variant: "large",
    entrants: ["seawall", "seawall-verified", ...PEERS],
  },
  {
    ...busy,
    id: "tags",
    title: "Redis hit, 3 tags, 256 in flight",
    variant: "tags",
    entrants: ["seawall", ...TAGGING],
  },
  {
    ...busy,
    id: "cluster",
    title: "Cluster hit, 256 in flight",
    variant: "cluster",
    entrants: ["seawall", ...CLUSTERING],
  },
  { ...busy, id: "cold", title: "Cold fill, 256 in flight", use: "fill", entrants: ON_REDIS },
  { ...change, id: "write", title: "write, 1 in flight", use: "write" },
  { ...change, id: "invalidate", title: "invalidate, 1 in flight", use: "invalidate" },
]
