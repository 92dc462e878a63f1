/**
 * Takes invalidations to the store, and to this process's own copies.
 *
 * @module
 */
import { type CacheError, CacheStore, CacheWriter, Tags } from "@seawall/core"
import * as Effect from "effect/Effect"
import * as RcMap from "effect/RcMap"
import type * as Scope from "effect/Scope"

/** For how long an era that has ended is kept out of the store. */
export const HELD_MS = 10_000

export interface Invalidations {
  readonly tags: ReadonlyArray<string>
  /** For caches with a Bloom filter: the texts of the changed rows' keys, or `undefined` where those are not known. */
  readonly filters: ReadonlyArray<readonly [cache: string, keys: ReadonlyArray<string> | undefined]>
}

export interface Invalidator {
  readonly fire: (invalidations: Invalidations) => Effect.Effect<void, CacheError>
  /** Fires a tag, and keeps all that bears it out of the store for `HELD_MS`. */
  readonly hold: (tag: string) => Effect.Effect<void, CacheError>
  /** Until the scope closes, this process acts as if they had been fired just now. */
  readonly distrust: (invalidations: Invalidations) => Effect.Effect<void, never, Scope.Scope>
}

export const makeInvalidator: Effect.Effect<Invalidator, never, CacheStore | Scope.Scope> = Effect.gen(function* () {
  const store = yield* CacheStore
  const [plain, holding] = [yield* Tags.make(), yield* Tags.make({ holdFor: HELD_MS })]
  const writers = yield* RcMap.make({ lookup: CacheWriter.byText, idleTimeToLive: Infinity })
  const onFilters = <E, R>(
    { filters }: Invalidations,
    use: (writer: CacheWriter.TextWriter, keys: ReadonlyArray<string> | undefined) => Effect.Effect<void, E, R>,
  ) =>
    Effect.forEach(
      filters,
      ([cache, keys]) => Effect.flatMap(Effect.scoped(RcMap.get(writers, cache)), (writer) => use(writer, keys)),
      {
        discard: true,
      },
    )

  return {
    // Filters go first, or a list that has loaded again could name a new row that one still rejects.
    fire: (invalidations) =>
      Effect.andThen(
        onFilters(invalidations, (writer, keys) => (keys ? writer.invalidateMany(keys) : writer.invalidateAll)),
        invalidations.tags.length > 0 ? plain.invalidateMany(invalidations.tags) : Effect.void,
      ),
    hold: holding.invalidate,
    distrust: (invalidations) =>
      Effect.andThen(
        onFilters(invalidations, (writer, keys) => writer.distrust(keys)),
        Effect.provideService(Tags.distrust(invalidations.tags), CacheStore, store),
      ),
  }
})
