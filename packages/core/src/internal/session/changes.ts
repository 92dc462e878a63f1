import * as Effect from "effect/Effect"
import type { StoreError } from "../../store/CacheStore.ts"
import type { Change } from "../../store/Protocol.ts"
import type { Runtime } from "../runtime/runtime.ts"
import { errorIn } from "../runtime/batcher.ts"
import type { Lanes } from "./lanes.ts"
import { isTransient, patiently } from "./patience.ts"
import type { UnsentSets } from "./unsentSets.ts"

type Errors = Array<StoreError | undefined>

/**
 * What must reach the store before a change does: a key is added to the filter, and a tag is noted in its log. It may give
 * a change that does both, to be sent instead.
 */
export type Prelude = (change: Change, done: (error: StoreError | undefined, both?: Change) => void) => void

/** Sends each change after its prelude, and gives each one's failure. With `patient`, it waits a moment for a store that is down. */
export type SendChanges = (
  changes: ReadonlyArray<Change>,
  patient: boolean,
) => Effect.Effect<ReadonlyArray<StoreError | undefined>>

export const makeSendChanges = (
  runtime: Runtime,
  lanes: Lanes,
  prelude: Prelude,
  { toSend }: UnsentSets,
): SendChanges => {
  /** Sends those that have no outcome in `errors` yet, or one that may pass. */
  const send = (changes: ReadonlyArray<Change>, errors: Errors, last: boolean) =>
    Effect.callback<Errors>((resume) => {
      let remaining = 1
      const end = () => --remaining === 0 && resume(Effect.succeed(errors))
      changes.forEach((change, index) => {
        if (index in errors && !isTransient(errors[index])) return
        remaining++
        prelude(change, (preludeError, both) => {
          errors[index] = preludeError
          // Both steps are repeated together, and a `Put` must not run twice.
          if (isTransient(preludeError) && !last) return end()
          lanes.changes(
            () => toSend(both ?? change),
            (reply) => {
              errors[index] = errorIn(reply) ?? preludeError
              end()
            },
          )
        })
      })
      lanes.changes.sendIfIdle()
      end()
    })

  return (changes, patient) =>
    Effect.suspend(() => {
      const errors: Errors = []
      return patient ? patiently(runtime, (last) => send(changes, errors, last)) : send(changes, errors, true)
    })
}
