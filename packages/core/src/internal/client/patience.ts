import * as Effect from "effect/Effect"
import type { StoreError } from "../../store/CacheStore.ts"
import type { Runtime } from "../runtime/runtime.ts"

/** How long a change waits for a store that expects to be back, from the first failure. */
const PATIENCE_MS = 1_000
const FIRST_PAUSE_MS = 20
const LONGEST_PAUSE_MS = 160

/** One caller's wait for the store. It waits outside the batches, so it holds up no key that the store can serve. */
export class Patience {
  private readonly runtime: Runtime
  private readonly until: number
  private pauseMs = FIRST_PAUSE_MS

  constructor(runtime: Runtime) {
    this.runtime = runtime
    this.until = runtime.elapsed() + PATIENCE_MS
  }

  /** Waits before the next attempt, and gives whether that is the last. */
  readonly pause: Effect.Effect<boolean> = Effect.suspend(() => {
    const leftMs = Math.max(0, Math.ceil(this.until - this.runtime.elapsed()))
    const pauseMs = Math.min(this.pauseMs, leftMs)
    this.pauseMs = Math.min(2 * this.pauseMs, LONGEST_PAUSE_MS)
    return Effect.as(Effect.sleep(pauseMs), pauseMs === leftMs)
  })
}

/** A `clear` that failed, and what is left of it. */
export interface Unfinished {
  readonly error: StoreError
  readonly rest: Effect.Effect<void, StoreError>
}

/** Runs a `clear`, or the rest of one, once. */
export const attemptClear = (clear: Effect.Effect<void, StoreError>): Effect.Effect<Unfinished | undefined> =>
  Effect.match(clear, { onFailure: (error) => ({ error, rest: error.resume ?? clear }), onSuccess: () => undefined })

/** Runs a `clear` through any number of short outages, for as long as it gets further between them. */
export const clearPatiently = (
  runtime: Runtime,
  clear: Effect.Effect<void, StoreError>,
): Effect.Effect<Unfinished | undefined> =>
  Effect.gen(function* () {
    let patience: Patience | undefined
    let rest = clear
    for (let last = false; ; last = yield* patience.pause) {
      const unfinished = yield* attemptClear(rest)
      const advanced = unfinished?.rest !== rest
      if (unfinished?.error.transient !== true || (last && !advanced)) return unfinished
      if (patience === undefined || advanced) patience = new Patience(runtime)
      rest = unfinished.rest
    }
  })
