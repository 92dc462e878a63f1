import * as Effect from "effect/Effect"
import type { Cache } from "../../Cache.ts"
import { attempt } from "../codec/attempt.ts"
import type { KeyCodec } from "../codec/key/key.ts"
import type { Decoded } from "../codec/value/value.ts"
import type { Join } from "../load/join.ts"
import { attributeToLoad, beforeChange } from "../lookup/currentLoad.ts"
import type { Parts } from "../parts.ts"
import { valueOf } from "../read/get.ts"
import { isEnclosed } from "./transaction.ts"
import type { FullWriter } from "./writer.ts"

/** A cache's `refresh`. Its commit is its change, and where the store has answered none it invalidates the key. */
export const makeRefresh = <K, A, E>(
  { name, session }: Parts<A>,
  { idOf, snapshot }: KeyCodec<K>,
  join: Join<K, A, E>,
  get: Cache<K, A, E>["get"],
  invalidateAs: FullWriter<K>["invalidateAs"],
): Cache<K, A, E>["refresh"] => {
  const refresh = Effect.fnUntraced(function* (key: K, id: string) {
    beforeChange(yield* Effect.fiber)
    session.unsentSets.overtake([id])
    const invalidate = invalidateAs("refresh", key)
    // What it loads in a transaction is from before the COMMIT, so the intent comes first and keeps that out.
    const enclosed = yield* isEnclosed(`Cache "${name}": refresh`)
    // The row may be new to the filter, which would reject it again once this entry had expired.
    const unadmitted = yield* enclosed ? invalidate : session.admit(id)
    const entry = (yield* join("refresh", key, id, "")) as Decoded<A>
    if (!enclosed && (!entry.committed || unadmitted !== undefined)) yield* invalidate
    // A refresh deletes the key's stamp, so a lookup takes a new one and reads the value under that.
    return attributeToLoad(yield* Effect.fiber)?.tracks ? yield* get(key) : valueOf(entry)
  })

  return (key) =>
    attempt(() => {
      const id = idOf(key)
      return refresh(snapshot(key, id), id)
    })
}
