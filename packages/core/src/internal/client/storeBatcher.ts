import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import { StoreError } from "../../store/CacheStore.ts"
import { type Batcher, type BatcherOptions, Miscount, makeBatcher } from "../runtime/batcher.ts"
import type { Runtime } from "../runtime/runtime.ts"

export type StoreBatcherOptions<Request, Response> = Omit<BatcherOptions<Request, Response, StoreError>, "toFailure">

/** A batcher of calls to the store. However a call goes wrong, its requests are given a `StoreError`. */
export const makeStoreBatcher = <Request, Response>(
  runtime: Runtime,
  options: StoreBatcherOptions<Request, Response>,
): Batcher<Request> => {
  const toFailure = (cause: Cause.Cause<StoreError>): StoreError => {
    const error = Cause.squash(cause)
    if (error instanceof StoreError) return error
    if (error instanceof Miscount) return new StoreError({ message: error.message })
    if (Cause.hasInterruptsOnly(cause)) return new StoreError({ message: "the cache's scope has closed" })
    runtime.fork(Effect.logError("A call to the cache's store died", cause))
    return new StoreError({ message: "the store died with a defect, which is in the log" })
  }

  return makeBatcher(runtime, { ...options, toFailure })
}
