/**
 * A cache's options as strategies.
 *
 * @module
 */
import * as Core from "@seawall/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Stream from "effect/Stream"
import type { BloomOptions, CircuitBreakerOptions, Strategies } from "../CacheOptions.ts"
import { awaiting, knownOptions, outward } from "./errors.ts"

export type AnyPipeline<R = never> = Core.Pipeline.Pipeline<unknown, Option.Option<unknown>, unknown, R>

type Combinator = (pipeline: AnyPipeline) => AnyPipeline
type Given = Strategies<unknown, unknown>

const ABSENT_MS = 120_000

const bloom = ({ keys, ...options }: BloomOptions<unknown>) => {
  Core.Options.callback("bloom: keys", keys)
  const stream = Effect.map(awaiting(keys), (all) =>
    Symbol.asyncIterator in all ? Stream.fromAsyncIterable(all, (error) => error) : Stream.fromIterable(all),
  )
  return Core.withBloom({ ...(options as { capacity: number }), keys: Stream.unwrap(stream) })
}

const circuitBreaker = ({ isFailure, ...options }: CircuitBreakerOptions) =>
  Core.withCircuitBreaker({
    ...(options as object),
    isFailure: Predicate.isFunction(isFailure) ? (error: unknown) => isFailure(outward(error)) : isFailure,
  })

/** Each strategy that takes an object, with the names in it. */
const MAKERS = {
  distributedMutex: [Core.withDistributedMutex, "lease", "maxWait", "onStoreDown"],
  jitter: [Core.withJitter, "by"],
  nullSentinel: [Core.withNullSentinel, "ttl"],
  localTier: [Core.withLocalTier, "capacity", "maxBytes", "ttl", "whenCutOff", "verify"],
  logicalExpiry: [Core.withLogicalExpiry, "staleFor", "waitFor", "concurrency"],
  earlyRefresh: [Core.withEarlyRefresh, "beta"],
  bloom: [bloom, "capacity", "keys", "falsePositiveRate", "refillEvery", "mirror"],
  bulkhead: [Core.withBulkhead, "concurrency", "queue"],
  circuitBreaker: [circuitBreaker, "failureRate", "minimumCalls", "window", "openFor", "isFailure"],
  audit: [Core.withAudit, "rate"],
} as const satisfies Record<Exclude<keyof Given, "fallback" | "sqlTracking">, unknown>

export const STRATEGIES: ReadonlyArray<string> = [...Object.keys(MAKERS), "fallback", "sqlTracking"]

const fallbackOf = (fallback: (key: unknown, error: unknown) => unknown): Combinator =>
  Core.withFallback((key, error) =>
    Effect.map(
      awaiting(() => fallback(key, outward(error))),
      Option.fromUndefinedOr,
    ),
  )

/** All but `sqlTracking`. By default an absence is kept no longer than a value, where those have a fixed `ttlMs`. */
export const strategiesOf = (title: string, given: Given, ttlMs: number | undefined): Array<Combinator> => {
  const defaults: Given = { distributedMutex: true, jitter: true, nullSentinel: ttlMs !== 0 }
  const strategies = Object.entries(MAKERS).flatMap(([name, [make, ...names]]) => {
    const chosen = given[name as keyof Given] ?? defaults[name as keyof Given] ?? false
    if (chosen === false) return []
    const options: Record<string, unknown> =
      chosen === true ? {} : { ...knownOptions(`${title}: ${name}`, chosen, names) }
    if (name === "nullSentinel") options.ttl ??= Math.min(ttlMs || ABSENT_MS, ABSENT_MS)
    return (make as unknown as (options: object) => Combinator)(options)
  })
  const { fallback = false } = given
  return fallback === false
    ? strategies
    : [...strategies, fallbackOf(Core.Options.callback(`${title}: fallback`, fallback))]
}
