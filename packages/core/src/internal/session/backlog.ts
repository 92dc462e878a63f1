import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Metric from "effect/Metric"
import type * as Scope from "effect/Scope"
import { limits } from "../../limits.ts"
import * as Series from "../../Series.ts"
import * as Time from "../../Time.ts"
import type { StoreError } from "../../store/CacheStore.ts"
import type { Runtime } from "../runtime/runtime.ts"

/** The invalidations that this process still owes the store. Until one is made, the store's word on its key is void. */
export interface Backlog {
  readonly owes: (id: string) => boolean
  readonly isEmpty: () => boolean
  /** Records a failed change of one key. */
  readonly owe: (id: string) => void
  /** Records a clearing that failed. */
  readonly oweClear: () => void
  /** Makes one key's invalidation now. False when it is still owed. */
  readonly settle: (id: string) => Effect.Effect<boolean>
  /** Cuts the wait before the next replay short. */
  readonly retry: () => void
}

type Failures = Effect.Effect<ReadonlyArray<StoreError | undefined>>

/** How the backlog reaches the store. With `patient`, a call waits a moment for a store that is down. */
export interface Replay {
  readonly invalidate: (ids: ReadonlyArray<string>, patient: boolean) => Failures
  readonly clear: (patient: boolean) => Failures
}

export const makeBacklog = (
  cache: string,
  runtime: Runtime,
  replay: Replay,
): Effect.Effect<Backlog, never, Scope.Scope> =>
  Effect.gen(function* () {
    // Each debt has a serial number, so a replay pays only those that were there when it was sent.
    const owed = new Map<string, number>()
    let allOwed: number | undefined
    let serial = 0
    const retry = Latch.makeUnsafe()
    let replaying = false

    const isEmpty = () => owed.size === 0 && allOwed === undefined

    const replayKeys = Effect.fnUntraced(function* (ids: ReadonlyArray<string>, patient: boolean) {
      const sent = serial
      const errors = yield* replay.invalidate(ids, patient)
      ids.forEach((id, index) => {
        const debt = owed.get(id)
        if (debt === undefined || debt > sent) return
        owed.delete(id)
        // A key that failed goes to the back, so that one dead shard does not hold up the keys of the others.
        if (errors[index]) owed.set(id, debt)
      })
      return errors.includes(undefined)
    })

    /** Replays until nothing is owed or nothing gets through. */
    const replayAll = Effect.fnUntraced(function* (patient: boolean) {
      while (!isEmpty()) {
        const debt = allOwed
        if (debt !== undefined) {
          if ((yield* replay.clear(patient)).length > 0) return
          if (allOwed === debt) allOwed = undefined
          continue
        }
        const ids: Array<string> = []
        for (const id of owed.keys()) if (ids.push(id) === limits.replayedAtOnce) break
        if (!(yield* replayKeys(ids, patient))) return
      }
    })

    const replayer = Effect.gen(function* () {
      for (let failures = 1; !isEmpty(); failures++) {
        yield* Effect.timeoutOption(retry.await, Time.backOff(failures, 50, 1_000))
        retry.closeUnsafe()
        yield* replayAll(false)
      }
      replaying = false
    })

    const startReplaying = () => {
      if (replaying) return
      replaying = true
      runtime.fork(replayer)
    }

    const description = "Clearings of a whole cache that nobody asked for"
    const clears = Metric.counter("seawall_forced_clears_total", { description, attributes: { cache } })
    yield* Series.keep(clears)

    const oweClear = () => {
      allOwed = ++serial
      startReplaying()
    }

    yield* Effect.addFinalizer(() =>
      Effect.gen(function* () {
        yield* replayAll(true)
        if (isEmpty()) return
        const what = allOwed === undefined ? `${owed.size} keys` : "all keys"
        yield* Effect.logWarning(
          `Cache "${cache}" closed before the store confirmed the invalidation of ${what}. Old values may be served until their ttl; run invalidateAll once the store is back.`,
        )
      }),
    )

    return {
      owes: (id) => allOwed !== undefined || (owed.size > 0 && owed.has(id)),
      isEmpty,
      oweClear,
      owe: (id) => {
        owed.set(id, ++serial)
        if (owed.size <= limits.owedKeys) return startReplaying()
        if (allOwed === undefined) {
          clears.updateUnsafe(1, runtime.context)
          runtime.fork(
            Effect.logWarning(
              `Cache "${cache}" will be cleared, because its store has missed over ${limits.owedKeys} invalidations.`,
            ),
          )
        }
        owed.clear()
        oweClear()
      },
      settle: (id) =>
        Effect.suspend(() =>
          allOwed !== undefined ? Effect.succeed(false) : Effect.map(replayKeys([id], false), () => !owed.has(id)),
        ),
      retry: () => void retry.openUnsafe(),
    }
  })
