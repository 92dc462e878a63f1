/**
 * The suite that any `CacheStore` must pass. It is a list of named Effects, so it fits any test runner.
 *
 * @module
 */
import type { CacheStore, StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import { TestClock } from "effect/testing"
import { entries } from "./internal/contract/entries.ts"
import { feed } from "./internal/contract/feed.ts"
import { filter } from "./internal/contract/filter.ts"
import { leases } from "./internal/contract/leases.ts"
import { feedInOutage, type Outage, outage } from "./internal/contract/outage.ts"
import { type ContractViolation, makeHarness } from "./internal/contract/probe.ts"
import { stamps } from "./internal/contract/stamps.ts"

export type { Outage } from "./internal/contract/outage.ts"
export { ContractViolation } from "./internal/contract/probe.ts"

/** Options of `cases`. */
export interface Options<R> {
  /** `"virtual"` runs each case on a `TestClock`, for a store that takes its time from `Clock`. `"real"` by default. */
  readonly time?: "real" | "virtual" | undefined
  /** False for a store with no feed and no filter, such as one made by `RecordStore.make` with `shared: true`. */
  readonly feed?: boolean | undefined
  /** Adds the cases about outages. The store need not keep its data through one. */
  readonly outage?: Outage<R> | undefined
}

/** One promise of `CacheStore`, and the Effect that checks it. */
export interface Case<E> {
  readonly name: string
  readonly run: Effect.Effect<void, ContractViolation | StoreError | E>
}

/**
 * The cases for one store. Each builds the Layer anew and uses cache names of its own, so they can share a server.
 *
 * @example
 * ```ts
 * import { MemoryStore } from "@seawall/core"
 * import { StoreContract } from "@seawall/testkit"
 * import { Effect } from "effect"
 * import { test } from "node:test"
 *
 * for (const { name, run } of StoreContract.cases(MemoryStore.layer(), { time: "virtual" })) {
 *   test(name, () => Effect.runPromise(run))
 * }
 * ```
 */
export const cases = <R, E>(store: Layer.Layer<CacheStore | R, E>, options?: Options<NoInfer<R>>): Array<Case<E>> => {
  const virtual = options?.time === "virtual"
  const hasFeed = options?.feed ?? true
  const control = options?.outage
  const all = {
    ...entries,
    ...leases,
    ...stamps,
    ...(hasFeed && { ...feed, ...filter }),
    ...(control && outage),
    ...(control && hasFeed && feedInOutage),
  }
  return Object.entries(all).map(([name, body]) => {
    const run = Effect.gen(function* () {
      const harness = yield* makeHarness(virtual ? TestClock.adjust : Effect.sleep)
      const services = yield* Effect.context<R>()
      const begin = Effect.provideContext(control?.begin ?? Effect.void, services)
      const end = Effect.provideContext(control?.end ?? Effect.void, services)
      yield* Effect.gen(() => body({ ...harness, feed: hasFeed, outage: { begin, end } }))
    }).pipe(Effect.scoped, Effect.provide(store, { local: true }))
    return { name, run: virtual ? Effect.provide(run, TestClock.layer()) : run }
  })
}
