import { MemoryStore, type Protocol, RecordStore, type StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"

/** The in-memory store behind the test store and the simulator, and the ways to make it lose data. */
export interface Backend {
  readonly store: RecordStore.RecordStore
  readonly records: RecordStore.Records
  /** Loses a key's entry without a word, or with `"all"` its lease, intents and hand-off too. */
  readonly evict: (cache: string, key: string, part: "entry" | "all") => Effect.Effect<unknown, StoreError>
}

export const makeBackend = (
  wrap: (records: RecordStore.Records) => RecordStore.Records = (records) => records,
  immediate = true,
): Effect.Effect<Backend, never, Scope.Scope> =>
  Effect.gen(function* () {
    const records = yield* MemoryStore.makeRecords({ capacity: Number.MAX_SAFE_INTEGER })
    const store = yield* RecordStore.make(wrap(records), { shared: false, immediate })
    const without = (state: Protocol.State, part: string) => (part === "all" ? {} : { ...state, entry: undefined })
    return {
      store,
      records,
      evict: (cache, key, part) => records.modify(cache, key, (state) => ({ state: without(state, part) })),
    }
  })
