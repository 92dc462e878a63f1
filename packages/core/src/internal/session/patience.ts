import * as Effect from "effect/Effect"
import type { StoreError } from "../../store/CacheStore.ts"
import * as Time from "../../Time.ts"
import type { Runtime } from "../runtime/runtime.ts"

/** How long a change waits for a store that expects to be back, from the first failure. */
const PATIENCE_MS = 1_000

/** One round of a change, which gives its failures. */
type Attempt = (last: boolean) => Effect.Effect<ReadonlyArray<StoreError | undefined>>

export const isTransient = (error: StoreError | undefined): boolean => error?.transient === true

const persist = Effect.fnUntraced(function* (runtime: Runtime, attempt: Attempt) {
  const until = runtime.elapsed() + PATIENCE_MS
  for (let failures = 1; ; failures++) {
    const leftMs = Math.max(0, Math.ceil(until - runtime.elapsed()))
    const pauseMs = Math.min(Time.backOff(failures, 20, 160), leftMs)
    const errors = yield* Effect.delay(attempt(pauseMs === leftMs), pauseMs)
    if (pauseMs === leftMs || !errors.some(isTransient)) return errors
  }
})

/** Tries again for a while where that is safe and may help. It waits outside the batches, so it holds up no other key. */
export const patiently = (runtime: Runtime, attempt: Attempt): ReturnType<Attempt> =>
  Effect.flatMap(attempt(false), (errors) =>
    errors.some(isTransient) ? persist(runtime, attempt) : Effect.succeed(errors),
  )
