import type { Open, Setup } from "./contestant.ts"

/** A library, or a hand-written floor. */
export interface Contestant {
  readonly id: string
  readonly label: string
  readonly kind: "seawall" | "peer" | "floor"
  readonly uses: ReadonlyArray<Setup["use"]>
  /** Whether a hit in Redis is validated and has a `Date` again. The others give that field as a string. */
  readonly decodes: boolean
  /** Imports the library, which only its own process does. */
  readonly load: () => Promise<Open<unknown>>
}

const ALL = ["local", "redis", "fill"] as const
const LOCAL = ["local"] as const
const REDIS = ["redis", "fill"] as const

/** Everyone who takes part. */
export const contestants: ReadonlyArray<Contestant> = [
  {
    id: "seawall",
    label: "Seawall",
    kind: "seawall",
    uses: ALL,
    decodes: true,
    load: async () => (await import("./seawall.ts")).open,
  },
  {
    id: "effect-cache",
    label: "Effect Cache",
    kind: "peer",
    uses: LOCAL,
    decodes: false,
    load: async () => (await import("./effectCache.ts")).open,
  },
  {
    id: "persisted-cache",
    label: "Effect PersistedCache",
    kind: "peer",
    uses: ALL,
    decodes: true,
    load: async () => (await import("./persistedCache.ts")).open,
  },
  {
    id: "async-cache-dedupe",
    label: "async-cache-dedupe",
    kind: "peer",
    uses: ALL,
    decodes: false,
    load: async () => (await import("./asyncCacheDedupe.ts")).open,
  },
  {
    id: "bentocache",
    label: "BentoCache",
    kind: "peer",
    uses: ALL,
    decodes: false,
    load: async () => (await import("./bentocache.ts")).open,
  },
  {
    id: "cache-manager",
    label: "cache-manager",
    kind: "peer",
    uses: ALL,
    decodes: false,
    load: async () => (await import("./cacheManager.ts")).open,
  },
  {
    id: "cachified",
    label: "cachified",
    kind: "peer",
    uses: ALL,
    decodes: false,
    load: async () => (await import("./cachified.ts")).open,
  },
  {
    id: "floor-map",
    label: "floor: a Map in an Effect",
    kind: "floor",
    uses: LOCAL,
    decodes: false,
    load: async () => (await import("./localFloors.ts")).openMap,
  },
  {
    id: "floor-clock",
    label: "floor: a Map and the clock",
    kind: "floor",
    uses: LOCAL,
    decodes: false,
    load: async () => (await import("./localFloors.ts")).openMapAndClock,
  },
  {
    id: "floor-effect",
    label: "floor: fibers and Schema",
    kind: "floor",
    uses: REDIS,
    decodes: true,
    load: async () => (await import("./redisFloors.ts")).openWithEffect,
  },
  {
    id: "floor-bare",
    label: "floor: promises and JSON",
    kind: "floor",
    uses: REDIS,
    decodes: false,
    load: async () => (await import("./redisFloors.ts")).openBare,
  },
]

/** The contestant of an id that has been checked. */
export const contestant = (id: string): Contestant => contestants.find((candidate) => candidate.id === id)!
