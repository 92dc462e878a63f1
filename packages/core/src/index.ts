/** A map with a capacity whose items expire, for those who write a strategy. */
export * as BoundedMap from "./BoundedMap.ts"
export type {
  Cache,
  HoldOption,
  MissCause,
  MissCounts,
  Stats,
  StrategyDescription,
  TransactionOptions,
  UnstoredCause,
  UnstoredCounts,
  WriteOptions,
  Writer,
} from "./Cache.ts"
export { CacheError, type Reason as CacheErrorReason } from "./CacheError.ts"
/** Changing cached data across a transaction, or from a service that never reads it. */
export * as CacheWriter from "./CacheWriter.ts"
/** Keys and values that have no Schema, and bring their own text. */
export * as Custom from "./Custom.ts"
/** How keys become texts, for a tool that looks into a store. */
export * as KeyText from "./KeyText.ts"
/** For the simulator alone, and no part of the API. */
export { limits as "~limits" } from "./limits.ts"
/** Stores for one process. */
export * as MemoryStore from "./MemoryStore.ts"
/** Which stores and caches this process uses, for those who pass on another system's changes. */
export * as OpenStores from "./OpenStores.ts"
/** Checks for the options of a strategy or a store. */
export * as Options from "./Options.ts"
/** Describing and building a cache. */
export * as Pipeline from "./Pipeline.ts"
/** Making a strategy, and applying strategies as Layers. */
export * as Strategy from "./Strategy.ts"
/** The arithmetic of the Bloom filter, for those who write a store. */
export * as Bloom from "./store/Bloom.ts"
/** The record of which tags have changed lately, for those who write a store. */
export * as ChangeLog from "./store/ChangeLog.ts"
/** The types of a store's calls and of its feed. */
export * as Store from "./store/CacheStore.ts"
export { CacheStore, StoreError } from "./store/CacheStore.ts"
/** The per-key protocol, as a pure state machine. */
export * as Protocol from "./store/Protocol.ts"
/** Making a store out of anything that can change one record atomically. */
export * as RecordStore from "./store/RecordStore.ts"
/** Metrics that leave the registry with their cache, for those who write a strategy. */
export * as Series from "./Series.ts"
/** What the tags of tracked SQL stand for, for a tool that looks into a store. */
export * as SqlTags from "./SqlTags.ts"
/** The stored format of an entry. */
export * as Slot from "./store/Slot.ts"
export { type AuditOptions, withAudit } from "./strategies/audit.ts"
export { type BloomOptions, withBloom } from "./strategies/bloom/index.ts"
export { type BulkheadOptions, withBulkhead } from "./strategies/bulkhead.ts"
export { type CircuitBreakerOptions, withCircuitBreaker } from "./strategies/circuitBreaker.ts"
export { type DistributedMutexOptions, withDistributedMutex } from "./strategies/distributedMutex.ts"
export { type EarlyRefreshOptions, withEarlyRefresh } from "./strategies/earlyRefresh.ts"
export { withFallback } from "./strategies/fallback.ts"
export { type JitterOptions, withJitter } from "./strategies/jitter.ts"
export { type LocalTierOptions, withLocalTier } from "./strategies/localTier/index.ts"
export { type LogicalExpiryOptions, withLogicalExpiry } from "./strategies/logicalExpiry.ts"
export { type NullSentinelOptions, withNullSentinel } from "./strategies/nullSentinel.ts"
/** Invalidating many entries at once, by what they have in common. */
export * as Tags from "./Tags.ts"
/** A clock that is never set back, and a sleep that lets the process exit. */
export * as Time from "./Time.ts"
