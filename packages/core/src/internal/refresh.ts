import * as Effect from "effect/Effect"
import type { Cache } from "../Cache.ts"
import { ownText } from "../ownText.ts"
import { attempt } from "./codec/attempt.ts"
import type { KeyCodec } from "./codec/key.ts"
import type { Decoded } from "./codec/value.ts"
import type { Join } from "./load/join.ts"
import { loadOf } from "./load/lookup.ts"
import type { Parts } from "./load/parts.ts"
import { valueOf } from "./read/get.ts"

/** A cache's `refresh`. */
export const makeRefresh = <K, A, E>(
  { runtime, session }: Parts<A>,
  { idOf, snapshot }: KeyCodec<K>,
  join: Join<K, A, E>,
  get: Cache<K, A, E>["get"],
): Cache<K, A, E>["refresh"] => {
  /**
   * Where it made no commit, the old entry must go all the same, and so must an older load that has the lease. A commit that
   * was refused has been overruled by a change, such as a `set`, which stands.
   */
  const supersede = (id: string, { origin, committed }: Decoded<A>): Effect.Effect<unknown> => {
    if (committed) return Effect.void
    const invalidation = session.change([{ _tag: "Invalidate", key: ownText(id), intent: undefined }], true)
    return origin === "outage" ? Effect.sync(() => runtime.fork(invalidation)) : invalidation
  }

  return (key) =>
    attempt(() => {
      const id = idOf(key)
      // The row may be new to the filter, which would reject it again once this entry had expired.
      const loaded = Effect.andThen(session.admit(id), join("refresh", snapshot(key, id), id, ""))
      // A refresh deletes the key's stamp, so a lookup takes a new one and reads the value under that.
      return Effect.flatMap(
        Effect.tap(loaded, (entry) => supersede(id, entry!)),
        (entry) => Effect.withFiber((fiber) => (loadOf(fiber)?.tracks ? get(key) : Effect.succeed(valueOf(entry!)))),
      )
    })
}
