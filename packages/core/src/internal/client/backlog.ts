import { Effect, Latch, type Scope } from "effect"
import * as BoundedMap from "../../BoundedMap.ts"
import type { Runtime } from "../runtime/runtime.ts"

/** Past this many keys, the backlog and the record of recent changes each stand for the whole cache. */
const MAX_KEYS = 100_000
/** How far back a failover may undo what the store acknowledged. */
const RECENT_MS = 30_000
const REPLAY_CHUNK = 1_000
const FIRST_RETRY_MS = 50
const LAST_RETRY_MS = 1_000

/** The invalidations that this process still owes the store. Until one is made, the store's word on its key is void. */
export interface Backlog {
  readonly owes: (id: string) => boolean
  readonly isEmpty: () => boolean
  /** Records a failed change of one key, or of all. */
  readonly owe: (id: string | typeof ALL) => void
  /** Records an acknowledged change, in case a failover undoes it. */
  readonly acknowledged: (id: string | typeof ALL) => void
  /** Owes again all that was acknowledged lately. */
  readonly doubtRecent: () => void
  /** Makes one key's invalidation now. False when it is still owed. */
  readonly settle: (id: string) => Effect.Effect<boolean>
  /** Cuts the wait before the next replay short. */
  readonly retry: () => void
}

export const ALL: unique symbol = Symbol()

/** How the backlog reaches the store. Each reports whether it succeeded. */
export interface Replay {
  readonly invalidate: (ids: ReadonlyArray<string>) => Effect.Effect<ReadonlyArray<boolean>>
  readonly clear: Effect.Effect<boolean>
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
    const recent = yield* BoundedMap.make(Infinity)
    let allRecentUntil = -Infinity
    const retry = Latch.makeUnsafe()
    let replaying = false

    const isEmpty = () => owed.size === 0 && allOwed === undefined

    const replayKeys = Effect.fnUntraced(function* (ids: ReadonlyArray<string>) {
      const sent = serial
      const results = yield* replay.invalidate(ids)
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
    const replayAll = Effect.gen(function* () {
      while (!isEmpty()) {
        const debt = allOwed
        if (debt !== undefined) {
          if (!(yield* replay.clear)) return
          if (allOwed === debt) allOwed = undefined
          continue
        }
        const ids: Array<string> = []
        for (const id of owed.keys()) if (ids.push(id) === REPLAY_CHUNK) break
        if (!(yield* replayKeys(ids))) return
      }
    })

    const replayer = Effect.gen(function* () {
      for (let delay = FIRST_RETRY_MS; !isEmpty(); delay = Math.min(delay * 2, LAST_RETRY_MS)) {
        yield* Effect.timeoutOption(retry.await, delay)
        retry.closeUnsafe()
        yield* replayAll
      }
      replaying = false
    })

    const owe: Backlog["owe"] = (id) => {
      if (id === ALL || owed.size >= MAX_KEYS) {
        allOwed = ++serial
        owed.clear()
      } else {
        owed.set(id, ++serial)
      }
      if (replaying) return
      replaying = true
      runtime.fork(replayer)
    }

    yield* Effect.addFinalizer(() =>
      Effect.gen(function* () {
        yield* replayAll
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
      owe,
      acknowledged: (id) => {
        const until = runtime.now() + RECENT_MS
        if (id !== ALL && recent.items.size < MAX_KEYS) return recent.set(id, { until, visited: false })
        allRecentUntil = until
        recent.clear()
      },
      doubtRecent: () => {
        const now = runtime.now()
        if (allRecentUntil > now) owe(ALL)
        else for (const [id, { until }] of recent.items) if (until > now) owe(id)
      },
      settle: (id) =>
        Effect.suspend(() =>
          allOwed !== undefined ? Effect.succeed(false) : Effect.map(replayKeys([id]), () => !owed.has(id)),
        ),
      retry: () => void retry.openUnsafe(),
    }
  })
