import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Metric from "effect/Metric"
import type * as Scope from "effect/Scope"
import * as Series from "../../Series.ts"
import type { StoreError } from "../../store/CacheStore.ts"
import type { Runtime } from "../runtime/runtime.ts"
import type { Unfinished } from "./patience.ts"

/** Past this many keys, the backlog stands for the whole cache. */
const MAX_KEYS = 100_000
const REPLAY_CHUNK = 1_000
const FIRST_RETRY_MS = 50
const LAST_RETRY_MS = 1_000

/** The invalidations that this process still owes the store. Until one is made, the store's word on its key is void. */
export interface Backlog {
  readonly owes: (id: string) => boolean
  readonly isEmpty: () => boolean
  /** Records a failed change of one key. */
  readonly owe: (id: string) => void
  /** Records a clearing that failed, and what is left of it. */
  readonly oweClear: (rest: Clear) => void
  /** Makes one key's invalidation now. False when it is still owed. */
  readonly settle: (id: string) => Effect.Effect<boolean>
  /** Cuts the wait before the next replay short. */
  readonly retry: () => void
}

type Clear = Effect.Effect<void, StoreError>

/** How the backlog reaches the store. With `patient`, a call waits a moment for a store that is down. */
export interface Replay {
  /** Gives whether each key was invalidated. */
  readonly invalidate: (ids: ReadonlyArray<string>, patient: boolean) => Effect.Effect<ReadonlyArray<boolean>>
  /** Clears the cache, or goes on with an earlier clearing. */
  readonly clear: (rest: Clear | undefined, patient: boolean) => Effect.Effect<Unfinished | undefined>
}

export const makeBacklog = (
  cache: string,
  runtime: Runtime,
  replay: Replay,
): Effect.Effect<Backlog, never, Scope.Scope> =>
  Effect.gen(function* () {
    // Each debt has a serial number, so a replay pays only those that were there when it was sent.
    const owed = new Map<string, number>()
    let allOwed: { rest: Clear | undefined } | undefined
    let serial = 0
    const retry = Latch.makeUnsafe()
    let replaying = false

    const isEmpty = () => owed.size === 0 && allOwed === undefined

    const replayKeys = Effect.fnUntraced(function* (ids: ReadonlyArray<string>, patient: boolean) {
      const sent = serial
      const results = yield* replay.invalidate(ids, patient)
      ids.forEach((id, index) => {
        const debt = owed.get(id)
        if (debt === undefined || debt > sent) return
        owed.delete(id)
        // A key that failed goes to the back, so that one dead shard does not hold up the keys of the others.
        if (!results[index]) owed.set(id, debt)
      })
      return results.includes(true)
    })

    /** Replays until nothing is owed or nothing gets through. */
    const replayAll = Effect.fnUntraced(function* (patient: boolean) {
      while (!isEmpty()) {
        const debt = allOwed
        if (debt !== undefined) {
          const unfinished = yield* replay.clear(debt.rest, patient)
          if (unfinished !== undefined) return void (debt.rest = unfinished.rest)
          if (allOwed === debt) allOwed = undefined
          continue
        }
        const ids: Array<string> = []
        for (const id of owed.keys()) if (ids.push(id) === REPLAY_CHUNK) break
        if (!(yield* replayKeys(ids, patient))) return
      }
    })

    const replayer = Effect.gen(function* () {
      for (let delay = FIRST_RETRY_MS; !isEmpty(); delay = Math.min(delay * 2, LAST_RETRY_MS)) {
        yield* Effect.timeoutOption(retry.await, delay)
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

    const clearUnasked = () => {
      if (allOwed === undefined) {
        clears.updateUnsafe(1, runtime.context)
        runtime.fork(
          Effect.logWarning(
            `Cache "${cache}" will be cleared, because its store has missed over ${MAX_KEYS} invalidations.`,
          ),
        )
      }
      allOwed = { rest: undefined }
      owed.clear()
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
      owe: (id) => {
        if (owed.size >= MAX_KEYS) return clearUnasked()
        owed.set(id, ++serial)
        startReplaying()
      },
      oweClear: (rest) => {
        // A clearing covers only what came before its start, so neither of two can stand for the other.
        allOwed = { rest: allOwed === undefined ? rest : undefined }
        startReplaying()
      },
      settle: (id) =>
        Effect.suspend(() =>
          allOwed !== undefined ? Effect.succeed(false) : Effect.map(replayKeys([id], false), () => !owed.has(id)),
        ),
      retry: () => void retry.openUnsafe(),
    }
  })
