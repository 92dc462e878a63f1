import * as Effect from "effect/Effect"
import type { StoreError } from "../../store/CacheStore.ts"
import type { Expire, Intend, Invalidate, Put } from "../../store/Protocol.ts"
import type { Runtime } from "../runtime/runtime.ts"
import { isStoreError, type Lanes, nonsense } from "./lanes.ts"
import { Patience } from "./patience.ts"

/** An operation that changes a key's value. */
export type Change = Invalidate | Intend | Put | Expire

type Errors = Array<StoreError | undefined>

/**
 * What must reach the store before a change does: a key is added to the filter, and a tag is noted in its log. It may give
 * a change that does both, to be sent instead.
 */
export type Prelude = (change: Change, done: (error: StoreError | undefined, both?: Change) => void) => void

/** Sends each change after its prelude, and gives each one's failure. */
export interface ChangeSender {
  readonly once: (changes: ReadonlyArray<Change>) => Effect.Effect<Errors>
  /** Tries again for a while where the store says that this is safe and may help. */
  readonly patiently: (changes: ReadonlyArray<Change>) => Effect.Effect<Errors>
}

export const makeChangeSender = (runtime: Runtime, lanes: Lanes, prelude: Prelude): ChangeSender => {
  const send = (changes: ReadonlyArray<Change>, last: boolean) =>
    Effect.callback<Errors>((resume) => {
      const errors: Errors = changes.map(() => undefined)
      let remaining = changes.length
      if (remaining === 0) resume(Effect.succeed(errors))
      const end = (index: number, error: StoreError | undefined) => {
        errors[index] = error
        if (--remaining === 0) resume(Effect.succeed(errors))
      }
      changes.forEach((change, index) =>
        prelude(change, (preludeError, both) => {
          // Both steps are repeated together, and a `Put` must not run twice.
          if (preludeError?.transient === true && !last) return end(index, preludeError)
          lanes.changes(
            () => both ?? change,
            (reply) => {
              if (reply?._tag !== "Accepted") return end(index, isStoreError(reply) ? reply : nonsense())
              end(index, preludeError)
            },
          )
        }),
      )
      lanes.hurryChanges()
    })

  const isTransient = (error: StoreError | undefined) => error?.transient === true

  const persist = Effect.fnUntraced(function* (changes: ReadonlyArray<Change>, errors: Errors) {
    const patience = new Patience(runtime)
    for (let last = false; !last && errors.some(isTransient); ) {
      last = yield* patience.pause
      const left = errors.flatMap((error, index) => (isTransient(error) ? [index] : []))
      const again = yield* send(
        left.map((index) => changes[index]!),
        last,
      )
      left.forEach((index, position) => (errors[index] = again[position]))
    }
    return errors
  })

  return {
    once: (changes) => send(changes, true),
    patiently: (changes) =>
      Effect.flatMap(send(changes, false), (errors) =>
        errors.some(isTransient) ? persist(changes, errors) : Effect.succeed(errors),
      ),
  }
}
