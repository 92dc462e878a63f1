import type { StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
import { makeKeyShape } from "../internal/store/keyShape.ts"
import { keyShapeName } from "../internal/store/names.ts"
import { label } from "./format.ts"
import { type KeyState, keyStateOf } from "./keyState.ts"
import { readingsOf } from "./keys/readings.ts"
import { parseNote } from "./keys/shape.ts"
import type { Terminal } from "./terminal.ts"
import { checkCache, explainMiss } from "./typos.ts"
import type { Visit } from "./visit.ts"

/** The keys that a typed one may mean. */
export interface Located {
  readonly states: ReadonlyArray<KeyState>
  /** Gives whether there is such a cache, and says why an entry may have been missed. It may have to scan. */
  readonly explain: Effect.Effect<boolean, StoreError>
}

/** Whether a key has an entry. */
export const hasEntry = ({ versions }: KeyState): boolean => versions.length > 0

/** Several keys, for a sentence. */
export const eitherOf = (keys: ReadonlyArray<string>): string => keys.map(label).join(" or ")

/** Reads a typed key in every way that its cache allows, and looks at each. */
export const locate: (
  redis: Visit,
  terminal: Terminal,
  typed: { readonly cache: string; readonly key: string; readonly exact: boolean },
) => Effect.Effect<Located, StoreError> = Effect.fnUntraced(function* (redis, terminal, { cache, key, exact }) {
  const note = makeKeyShape(redis.router, keyShapeName(redis.names, cache))
  // On Cluster, the note's shard may be down while the key's is not.
  const shape = parseNote(yield* exact ? Effect.orElseSucceed(note.read, () => undefined) : note.read)
  const ignored = new Set<string>()
  const texts = exact ? [key] : [...new Set(readingsOf(key, shape, ignored))]
  if (ignored.size > 0)
    terminal.note(`Ignored, as no part of this cache's keys: ${[...ignored].map(label).join(", ")}.`)
  const states = yield* Effect.forEach(texts, (text) => keyStateOf(redis, cache, text), { concurrency: 8 })

  const explain = Effect.gen(function* () {
    if (states.some(hasEntry)) return true
    yield* explainMiss(terminal, "key", texts[0]!, (text) => Effect.map(keyStateOf(redis, cache, text), hasEntry))
    if (shape !== undefined) return true
    if (!(yield* checkCache(redis, terminal, cache))) return false
    if (!exact) {
      terminal.note(
        'This cache has left no note of how it writes its keys, so the type of each part was taken as typed. Check that 7 is not "7", 7n or Date(7).',
      )
    }
    return true
  })
  return { states, explain }
})
