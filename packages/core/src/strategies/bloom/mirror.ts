import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Schedule from "effect/Schedule"
import type * as Scope from "effect/Scope"
import type * as Strategy from "../../Strategy.ts"
import * as Bloom from "../../store/Bloom.ts"
import type { FeedEvent } from "../../store/CacheStore.ts"

interface Mirror {
  readonly rejects: (id: string) => boolean
  readonly changed: (event: FeedEvent) => void
}

/** A copy of the shared filter, which the feed keeps current. */
export const makeMirror: (filter: Strategy.SharedFilter) => Effect.Effect<Mirror, never, Scope.Scope> =
  Effect.fnUntraced(function* (filter: Strategy.SharedFilter) {
    const outdated = Latch.makeUnsafe(true)
    let bitmap: Bloom.Bitmap | undefined
    let changedDuringDownload: Array<string> | undefined

    const download = Effect.gen(function* () {
      outdated.closeUnsafe()
      const changed: Array<string> = []
      changedDuringDownload = changed
      const copy = yield* Effect.onError(filter.download, () => Effect.sync(() => (changedDuringDownload = undefined)))
      changedDuringDownload = undefined
      if (copy === undefined || outdated.isOpen()) return
      for (const id of changed) Bloom.add(copy, Bloom.fingerprint(id))
      bitmap = copy
    })
    yield* outdated.await.pipe(
      Effect.andThen(Effect.retry(download, Schedule.spaced("1 second"))),
      Effect.forever,
      Effect.forkScoped,
    )

    return {
      rejects: (id: string) => bitmap !== undefined && !Bloom.has(bitmap, Bloom.fingerprint(id)),
      changed: (event: FeedEvent) => {
        if (event._tag === "Changed") {
          if (bitmap !== undefined) Bloom.add(bitmap, Bloom.fingerprint(event.key))
          changedDuringDownload?.push(event.key)
        } else if (event._tag === "Cleared" || event._tag === "FilterFilled") {
          bitmap = undefined
          outdated.openUnsafe()
        }
      },
    }
  })
