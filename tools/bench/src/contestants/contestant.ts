/**
 * What the harness asks of a library.
 *
 * @module
 */
import type { Effect } from "effect"
import type { Product } from "../product.ts"

/** Every contestant keeps every value for this long, so each has an expiry to check. */
export const TTL_MS = 30 * 60_000

/** How a cache is going to be used, so that each library can take its fastest set-up for that. */
export interface Setup {
  /** Hits in the process, hits in Redis, misses that fill Redis, or changes. */
  readonly use: "local" | "redis" | "fill" | "write" | "invalidate"
  /** What differs from a small untagged value under a number, on one server. */
  readonly variant?: "tags" | "struct" | "large" | "cluster" | undefined
  /** Whether several calls are in flight. Pipelining only slows a lone call. */
  readonly concurrent: boolean
  /** The ids that exist are 1 to `keys`. */
  readonly keys: number
  /** How many values to keep in the process, where `use` is `"local"`. */
  readonly capacity: number
  /** On Cluster, that of any node. */
  readonly url: string
  /** Keeps this cache's keys apart from the others'. */
  readonly prefix: string
  /** Asks a peer for its documented defences against a silent Redis. */
  readonly timeoutMs?: number | undefined
}

/** The database. */
export type Query = (id: number) => Promise<Product>

interface Common<A> {
  /** The product inside what `get` gave. */
  unwrap(value: A): Product
  /** Removes a key after its row has changed. */
  readonly invalidate?: (id: number) => Promise<unknown>
  /** Gets answered in the process, for a cache that has Redis behind its local tier. */
  readonly localHits?: () => Promise<number>
  readonly close: () => Promise<unknown>
}

/** A cache that is called with `await`. */
export interface PromiseCache<A = unknown> extends Common<A> {
  readonly style: "promise"
  readonly get: (id: number) => Promise<A>
  readonly getMany: (ids: ReadonlyArray<number>) => Promise<ReadonlyArray<A>>
  /** What is measured where `use` is a change. */
  readonly change?: (id: number) => Promise<unknown>
}

/** A cache that is called with `yield*`. */
export interface EffectCache<A = unknown> extends Common<A> {
  readonly style: "effect"
  readonly get: (id: number) => Effect.Effect<A, unknown>
  readonly getMany: (ids: ReadonlyArray<number>) => Effect.Effect<ReadonlyArray<A>, unknown>
  readonly change?: (id: number) => Effect.Effect<unknown, unknown>
}

/** An open cache, in its library's own style. */
export type Subject<A = unknown> = PromiseCache<A> | EffectCache<A>

/** Opens a library's cache in front of `query`. */
export type Open<A = Product> = (setup: Setup, query: Query) => Promise<Subject<A>>
