/**
 * Stores for one process.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import * as Options from "./Options.ts"
import { CacheStore } from "./store/CacheStore.ts"
import { keyValueRecords } from "./store/internal/keyValueRecords.ts"
import { addressOf, holdsLog, keysOf, makeStateTable } from "./store/internal/stateTable.ts"
import * as RecordStore from "./store/RecordStore.ts"
import type { KeyValueStore } from "./unstable.ts"

/** Options of `layer` and `makeRecords`. */
export interface MemoryOptions {
  /** The most entries to keep, over all caches. 100,000 by default. */
  readonly capacity?: number | undefined
  /** The most bytes that their keys and JSON may take. 128 MiB by default. */
  readonly maxBytes?: number | undefined
}

/**
 * The records behind `layer`, for a store that builds on them. Only cached values count towards its limits and are
 * evicted.
 *
 * @example
 * ```ts
 * import { CacheStore, MemoryStore, RecordStore } from "@seawall/core"
 * import { Effect, Layer } from "effect"
 *
 * export const LoggedStore = Layer.effect(
 *   CacheStore,
 *   Effect.flatMap(MemoryStore.makeRecords({ capacity: 1_000 }), (records) => {
 *     const get = (cache: string, key: string) => Effect.tap(records.get(cache, key), Effect.log("read", cache, key))
 *     return RecordStore.make({ ...records, get }, { shared: false })
 *   }),
 * )
 * ```
 */
export const makeRecords = (options?: MemoryOptions): Effect.Effect<RecordStore.Records, never, Scope.Scope> => {
  const capacity = Options.integer("MemoryStore: capacity", options?.capacity ?? 100_000, 1)
  const maxBytes = Options.integer("MemoryStore: maxBytes", options?.maxBytes ?? 128 * 2 ** 20, 1)
  return Effect.gen(function* () {
    const entries = yield* makeStateTable(capacity, maxBytes)
    const control = yield* makeStateTable(Infinity)
    return {
      get: (cache, key) => Effect.sync(() => entries.get(addressOf(cache, key))),
      modify: (cache, key, f) =>
        Effect.sync(() => {
          const address = addressOf(cache, key)
          if (holdsLog(cache, key)) return control.modify(address, f)
          const { entry } = entries.get(address)
          const result = f({ ...control.get(address), entry })
          if (result.state.entry !== entry) entries.set(address, { entry: result.state.entry })
          control.set(address, { ...result.state, entry: undefined })
          return result
        }),
      keys: (cache) => Effect.sync(() => new Set(keysOf(cache, [...control.addresses(), ...entries.addresses()]))),
    }
  })
}

/**
 * A bounded store in this process's memory.
 *
 * @example
 * ```ts
 * import { MemoryStore } from "@seawall/core"
 *
 * export const StoreLive = MemoryStore.layer({ capacity: 50_000 })
 * ```
 */
export const layer = (options?: MemoryOptions): Layer.Layer<CacheStore> =>
  Layer.effect(
    CacheStore,
    Effect.flatMap(makeRecords(options), (records) => RecordStore.make(records, { shared: false, immediate: true })),
  )

/**
 * A store for one process at a time, whose entries are kept in Effect's `KeyValueStore` and so can outlive it.
 *
 * @example
 * ```ts
 * import { MemoryStore } from "@seawall/core"
 * import { Layer } from "effect"
 * import { KeyValueStore } from "effect/persistence"
 *
 * // It needs a FileSystem and a Path, as from your platform's package.
 * export const StoreLive = MemoryStore.layerKeyValueStore.pipe(Layer.provide(KeyValueStore.layerFileSystem(".cache")))
 * ```
 */
export const layerKeyValueStore: Layer.Layer<CacheStore, never, KeyValueStore> = Layer.effect(
  CacheStore,
  Effect.flatMap(keyValueRecords, (records) => RecordStore.make(records, { shared: false })),
)
