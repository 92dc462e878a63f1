import type { Open } from "./contestant.ts"

/** A library, or a hand-written floor. */
export interface Contestant {
  readonly id: string
  readonly label: string
  /** A "zod" contestant is a peer with a parse added. It is never the best peer. */
  readonly kind: "seawall" | "peer" | "zod" | "floor"
  /** Whether a hit in Redis is validated and has a `Date` again. The others give that field as a string. */
  readonly decodes: boolean
  /** Imports the library, which only its own process does. */
  readonly load: () => Promise<Open<unknown>>
}

const ofKind =
  (kind: Contestant["kind"]) =>
  (id: string, label: string, load: Contestant["load"], decodes = false): Contestant => ({
    id,
    label,
    kind,
    decodes,
    load,
  })
const ours = ofKind("seawall")
const peer = ofKind("peer")
const floor = ofKind("floor")

const withZod = (id: string, load: () => Promise<{ readonly open: Open }>) =>
  ofKind("zod")(
    `${id}-zod`,
    `${id} with zod`,
    async () => (await import("./zod.ts")).withZod((await load()).open),
    true,
  )

/** Everyone who takes part. */
export const contestants: ReadonlyArray<Contestant> = [
  ours("seawall", "Seawall", async () => (await import("./seawall.ts")).open, true),
  ours("seawall-verified", "Seawall, verified copies", async () => (await import("./seawall.ts")).openVerified, true),
  ours("seawall-untagged", "Seawall, with no tags", async () => (await import("./seawall.ts")).openUntagged, true),
  ours("seawall-promise", "Seawall, Promise API", async () => (await import("./seawallPromise.ts")).open, true),
  peer("effect-cache", "Effect Cache", async () => (await import("./effectCache.ts")).open),
  peer("persisted-cache", "Effect PersistedCache", async () => (await import("./persistedCache.ts")).open, true),
  peer("async-cache-dedupe", "async-cache-dedupe", async () => (await import("./asyncCacheDedupe.ts")).open),
  peer("bentocache", "BentoCache", async () => (await import("./bentocache.ts")).open),
  peer("cache-manager", "cache-manager", async () => (await import("./cacheManager.ts")).open),
  peer("cachified", "cachified", async () => (await import("./cachified.ts")).open),
  withZod("async-cache-dedupe", () => import("./asyncCacheDedupe.ts")),
  withZod("cache-manager", () => import("./cacheManager.ts")),
  floor("floor-clock", "floor: a Map and the clock", async () => (await import("./localFloor.ts")).open),
  floor(
    "floor-effect",
    "floor: fibers and Schema",
    async () => (await import("./redisFloors.ts")).openWithEffect,
    true,
  ),
  floor("floor-bare", "floor: promises and JSON", async () => (await import("./redisFloors.ts")).openBare),
  floor("floor-del", "floor: a bare DEL", async () => (await import("./redisFloors.ts")).openBare),
]

/** The contestant of an id that has been checked. */
export const contestant = (id: string): Contestant => contestants.find((candidate) => candidate.id === id)!
