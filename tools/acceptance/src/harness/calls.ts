/**
 * What a worker and its host can ask of each other.
 *
 * @module
 */
import type {
  BloomOptions,
  CacheError,
  DistributedMutexOptions,
  JitterOptions,
  LocalTierOptions,
  LogicalExpiryOptions,
  NullSentinelOptions,
  Stats,
  StrategyDescription,
} from "@seawall/core"
import type { Effect } from "effect"
import type { DatabaseDown } from "./Database.ts"
import type { RemoteError } from "./link.ts"
import type { plants, StoreSpec } from "./stores.ts"

/** A cache named "row" of the database's revisions. Each strategy is on when its options are given. */
export interface CacheSpec {
  readonly store: StoreSpec
  readonly plant?: keyof typeof plants | undefined
  /** An hour by default. */
  readonly ttlMs?: number
  readonly nullSentinel?: NullSentinelOptions
  readonly bloom?: Omit<BloomOptions<string, never, never>, "keys">
  readonly jitter?: JitterOptions
  readonly mutex?: DistributedMutexOptions
  readonly logicalExpiry?: LogicalExpiryOptions
  readonly localTier?: LocalTierOptions
  /** Some keys are changed only through a tag, and some only through a cache that they are made from. */
  readonly derived?: boolean
  /** Changes go through a `CacheWriter`, and no cache is built. */
  readonly writerOnly?: boolean
}

/** A lookup as its worker saw it, on the machine's monotonic clock. It is reported when it begins and when it ends. */
export interface LookupReport {
  readonly id: number
  readonly key: string
  readonly began: number
  readonly ended?: number
  readonly result?: number | "absent" | "failed" | "interrupted"
}

/** Milliseconds on a clock that all the processes of this machine share. */
export const monotonicNow = (): number => Number(process.hrtime.bigint()) / 1e6

/** What the host does for its workers. */
export type HostCalls = {
  readonly find: (key: string) => Effect.Effect<number | undefined, DatabaseDown>
  readonly update: (key: string) => Effect.Effect<number>
  readonly keys: () => Effect.Effect<Array<string>>
  readonly report: (lookup: LookupReport) => Effect.Effect<void>
  readonly log: (line: string) => Effect.Effect<void>
}

type Call<A> = Effect.Effect<A, CacheError | RemoteError>

/** What a worker does for its host. A missing row is `undefined`. */
export type WorkerCalls = {
  /** Builds the cache that the other calls use. */
  readonly open: (spec: CacheSpec) => Call<void>
  readonly close: () => Call<void>
  readonly get: (key: string) => Call<number | undefined>
  readonly getMany: (keys: ReadonlyArray<string>) => Call<Array<number | undefined>>
  readonly refresh: (key: string) => Call<number | undefined>
  /** Runs that many gets at once, and counts each answer. */
  readonly stampede: (key: string, callers: number) => Call<Map<number | undefined, number>>
  /** Updates the row inside `write`, and gives its new revision. */
  readonly write: (key: string) => Call<number>
  /** `write`, and a `get` straight after it. */
  readonly writeThenGet: (key: string) => Call<readonly [written: number, read: number | undefined]>
  /** Updates the rows one by one inside `writeMany`. */
  readonly writeMany: (keys: ReadonlyArray<string>) => Call<void>
  readonly set: (key: string, revision: number) => Call<void>
  readonly invalidate: (key: string) => Call<void>
  readonly invalidateAll: () => Call<void>
  readonly expire: (key: string) => Call<void>
  readonly stats: () => Call<Stats>
  readonly strategies: () => Call<ReadonlyArray<StrategyDescription>>
  readonly heap: () => Call<number>
}
