import * as Effect from "effect/Effect"
import { CacheError } from "../../CacheError.ts"
import { attempt } from "../codec/attempt.ts"
import type { KeyCodec } from "../codec/key/key.ts"
import type { Packed } from "../codec/value/value.ts"
import { Grounds } from "../tags/grounds.ts"
import type { Parts } from "../parts.ts"
import type { ResultOptions } from "../load/results.ts"
import type { UnsentSet } from "../session/unsentSets.ts"
import type { FullWriter } from "./writer.ts"

/** A cache's `set`. The value bears the tags of the `tags` function, and no lookup runs to give it any others. So where a lookup would, it only invalidates. */
export const makeSet = <K, A>(
  { name, runtime, codec, session, namespaces }: Parts<A>,
  { idOf, snapshot }: KeyCodec<K>,
  { lifetimes, tagging, prove, derivation }: ResultOptions<K, A>,
  { changeKey, invalidateAs }: Pick<FullWriter<K>, "changeKey" | "invalidateAs">,
): ((key: K, value: A) => Effect.Effect<void, CacheError>) => {
  const put = (key: K, { slot, ttlMs }: Packed, unsent: UnsentSet) => {
    unsent.slot = slot
    const change = changeKey("set", key, (id) =>
      slot !== undefined && ttlMs > 0
        ? { _tag: "Put", key: id, slot, ttlMs }
        : { _tag: "Invalidate", key: id, intent: undefined },
    )
    if (slot !== undefined) return change
    const detail = "the value is over 16 MiB, so it was not stored. The old value is gone."
    return Effect.andThen(
      change,
      Effect.fail(new CacheError({ cache: name, reason: { _tag: "InvalidValue", detail } })),
    )
  }

  const putTagged = (key: K, tags: Array<string>, packed: Packed, now: number, unsent: UnsentSet) => {
    const grounds = new Grounds()
    grounds.tags = new Set(tags)
    const proving = prove({ grounds, tagged: true, positions: undefined, heardAt: 0, ttlMs: packed.ttlMs })
    return Effect.flatMap(proving, ({ basis }) =>
      put(key, codec.withProvenance(packed, { loadedAt: Math.floor(now), lease: 0, basis }), unsent),
    )
  }

  // An invalidation waits for a store that is on its way back, which can then be asked again.
  const isDerived = (invalidate: Effect.Effect<void, CacheError>) =>
    Effect.catch(derivation.isFound, () =>
      Effect.andThen(
        invalidate,
        Effect.orElseSucceed(derivation.isFound, () => true),
      ),
    )

  const set = (given: K, value: A) => {
    const id = idOf(given)
    const key = snapshot(given, id)
    const now = runtime.now()
    const packed = codec.pack(value, () => lifetimes.of(value, key), now, 0)
    // A value that would not decode is refused here, since no reader would say so.
    codec.fromPacked(packed, "once", false)
    const tags = packed.ttlMs > 0 ? tagging?.of(value, key) : undefined
    const unsent: UnsentSet = { overtaken: false }
    session.unsentSets.overtake([id])
    if (packed.ttlMs === 0) return put(key, packed, unsent)
    const store = tags ? putTagged(key, tags, packed, now, unsent) : put(key, packed, unsent)
    const invalidate = invalidateAs("set", key)
    const removals = [session.unsentSets.add(unsent, [id]), namespaces.tags.unsentSets.add(unsent, tags ?? [])]
    return Effect.ensuring(
      Effect.flatMap(isDerived(invalidate), (derived) => (derived ? invalidate : store)),
      Effect.sync(() => removals.forEach((remove) => remove())),
    )
  }

  // Like any other change, it is made even if its caller leaves.
  return (key, value) => Effect.uninterruptible(attempt(() => set(key, value)))
}
