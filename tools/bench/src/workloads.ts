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
  /** The ratio that each of Seawall's contestants is meant to reach. The Promise API's is against a peer with zod, where one runs. */
  readonly targets?: Readonly<Record<string, number>>
}

const TAGGING = ["async-cache-dedupe", "bentocache"]
const CLUSTERING = [...TAGGING, "cache-manager", "cachified"]
const PEERS = ["persisted-cache", ...CLUSTERING]
const ON_REDIS = ["seawall", ...PEERS, "floor-effect", "floor-bare"]

const local = { use: "local", inFlight: 1, batch: 1, against: "effect-cache" } as const
const lone = { use: "redis", inFlight: 1, batch: 1 } as const
const busy = { use: "redis", inFlight: 256, batch: 1 } as const
const change = { inFlight: 1, batch: 1, entrants: ["seawall", "floor-del"], against: "floor-del" }

/** The workloads, in the order in which they run. A hit in Redis also has its best peer with zod. */
export const workloads: ReadonlyArray<Workload> = [
  {
    ...local,
    id: "local",
    title: "Local hit",
    entrants: ["seawall", "seawall-promise", "effect-cache", ...PEERS, "floor-clock"],
    targets: { seawall: 1.5, "seawall-promise": 1 },
  },
  {
    ...local,
    id: "local-tags",
    title: "Local hit, 3 tags",
    variant: "tags",
    entrants: ["seawall", "effect-cache"],
    targets: { seawall: 1.5 },
  },
  {
    ...local,
    id: "local-struct",
    title: "Local hit, struct key",
    variant: "struct",
    entrants: ["seawall", "effect-cache", "async-cache-dedupe"],
  },
  {
    ...busy,
    id: "redis256",
    title: "Redis hit, 256 in flight",
    entrants: [...ON_REDIS, "seawall-verified", "seawall-promise", "cache-manager-zod"],
    targets: { seawall: 1.4, "seawall-promise": 1 },
  },
  {
    ...lone,
    id: "redis1",
    title: "Redis hit, 1 in flight",
    entrants: [...ON_REDIS, "async-cache-dedupe-zod"],
    targets: { seawall: 0.8 },
  },
  {
    ...lone,
    id: "getmany",
    title: "getMany of 100",
    batch: 100,
    entrants: [...ON_REDIS, "seawall-verified", "cache-manager-zod"],
    targets: { seawall: 0.8, "seawall-verified": 1.3 },
  },
  {
    ...lone,
    id: "large",
    title: "A 90 kB value",
    variant: "large",
    entrants: ["seawall", "seawall-verified", ...PEERS, "async-cache-dedupe-zod"],
    targets: { seawall: 0.75, "seawall-verified": 5 },
  },
  {
    ...busy,
    id: "tags",
    title: "Redis hit, 3 tags, 256 in flight",
    variant: "tags",
    entrants: ["seawall", ...TAGGING, "async-cache-dedupe-zod"],
    targets: { seawall: 1.1 },
  },
  {
    ...lone,
    id: "tags1",
    title: "Redis hit, 3 tags, 1 in flight",
    variant: "tags",
    entrants: ["seawall", "seawall-untagged"],
    against: "seawall-untagged",
    targets: { seawall: 0.8 },
  },
  {
    ...busy,
    id: "cluster",
    title: "Cluster hit, 256 in flight",
    variant: "cluster",
    entrants: ["seawall", ...CLUSTERING, "cache-manager-zod"],
  },
  {
    ...busy,
    id: "cold",
    title: "Cold fill, 256 in flight",
    use: "fill",
    entrants: ON_REDIS,
    targets: { seawall: 0.7 },
  },
  { ...change, id: "write", title: "write, 1 in flight", use: "write" },
  { ...change, id: "invalidate", title: "invalidate, 1 in flight", use: "invalidate", targets: { seawall: 0.4 } },
]
