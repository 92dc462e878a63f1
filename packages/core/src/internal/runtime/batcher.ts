import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { limits } from "../../limits.ts"
import { StoreError } from "../../store/CacheStore.ts"
import type { Reply } from "../../store/Protocol.ts"
import type { Runtime } from "./runtime.ts"

export interface BatcherOptions<Request, Response> {
  readonly send: (batch: ReadonlyArray<Request>) => Effect.Effect<ReadonlyArray<Response | StoreError>, StoreError>
  /** Called exactly once for each request. */
  readonly settle: (request: Request, response: Response | StoreError) => void
  /** Whether to send at once, without waiting for the tick's end. */
  readonly immediate?: (() => boolean) | undefined
  /** Whether a tick's requests may leave in several batches. */
  readonly early?: boolean | undefined
  /** Whether to send nothing for now. Its owner calls `resume` when that may have changed. */
  readonly paused?: (() => boolean) | undefined
  /** Called after each batch is answered. */
  readonly onAnswer?: (() => void) | undefined
}

export interface Batcher<Request> {
  readonly submit: (request: Request) => void
  /** Whether a full batch or more is waiting to be sent. */
  readonly isBehind: () => boolean
  readonly resume: () => void
  /** Sends the requests so far, if that is allowed just now. */
  readonly sendEarly: () => void
  /** The same, but only if no batch is on its way. Under load, requests still gather. */
  readonly sendIfIdle: () => void
  /** Sends nothing early in this tick. */
  readonly keepTogether: () => void
}

/** Why a call of the store did not give `count` answers, if it did not. A defect is logged. */
export const errorOf = (
  runtime: Runtime,
  exit: Exit.Exit<ReadonlyArray<unknown>, StoreError>,
  count: number,
): StoreError | undefined => {
  if (Exit.isSuccess(exit)) {
    const { length } = exit.value
    return length === count ? undefined : new StoreError({ message: `it gave ${length} answers to ${count} requests` })
  }
  const error = Cause.squash(exit.cause)
  if (error instanceof StoreError) return error
  if (Cause.hasInterruptsOnly(exit.cause)) return new StoreError({ message: "the cache's scope has closed" })
  runtime.fork(Effect.logError("A call to the cache's store died", exit.cause))
  return new StoreError({ message: "the store died with a defect, which is in the log" })
}

/** Gathers the requests of one tick into bounded calls of the store. However one goes wrong, they get a `StoreError`. */
export const makeBatcher = <Request, Response>(
  runtime: Runtime,
  options: BatcherOptions<Request, Response>,
): Batcher<Request> => {
  const queue: Array<Array<Request>> = []
  let open: Array<Request> = []
  let scheduled = false
  let inFlight = 0
  let together = false

  const send = (batch: Array<Request>) => {
    inFlight++
    const call = runtime.fork(Effect.suspend(() => options.send(batch)))
    const waited = call.pollUnsafe() === undefined
    call.addObserver((exit) => {
      inFlight--
      // Callers who are answered often ask again at once, and need not wait for the event loop to come round.
      const followUp = waited && options.early === true && !scheduled
      if (followUp) scheduled = true
      else resume()
      options.onAnswer?.()
      const responses = Exit.isSuccess(exit) ? exit.value : []
      const error = errorOf(runtime, exit, batch.length)
      const settle = (index: number) => options.settle(batch[index]!, error ?? responses[index]!)
      for (let index = 0; index < batch.length; index++) runtime.contain(settle, index)
      if (followUp) flush()
      // V8 may have put the array in its old generation, from where it would keep all that the requests hold alive.
      batch.length = 0
    })
  }

  const takeOpen = () => {
    const batch = open
    open = []
    return batch
  }

  /** Nothing overtakes a queued batch, and one place in flight is kept for the rest of the tick. */
  const maySendEarly = () => options.early && !together && queue.length === 0 && inFlight < limits.batchesInFlight - 1

  const flush = () => {
    scheduled = false
    together = false
    if (options.paused?.()) return
    const room = Math.max(0, limits.batchesInFlight - inFlight)
    if (open.length > 0 && queue.length < room) queue.push(takeOpen())
    for (const batch of queue.splice(0, room)) send(batch)
  }

  const resume = () => {
    if (scheduled || (queue.length === 0 && open.length === 0)) return
    scheduled = true
    runtime.defer(flush)
  }

  const sendEarly = () => void (open.length > 0 && maySendEarly() && send(takeOpen()))

  return {
    sendEarly,
    sendIfIdle: () => {
      if (open.length > 0 && queue.length === 0 && inFlight === 0) send(takeOpen())
    },
    submit: (request) => {
      if (options.immediate?.()) return send([request])
      const size = open.push(request)
      resume()
      if (size === limits.batch) queue.push(takeOpen())
      else if (size === limits.earlyBatch) sendEarly()
    },
    isBehind: () => queue.length > 0,
    resume,
    keepTogether: () => {
      together = true
    },
  }
}

/** Asks for one thing, in a batch with others, and calls back with its answer. */
export type Lane<Input, Output> = (input: Input, done: (output: Output | StoreError) => void) => void

/** A batcher whose requests each have a callback. */
export const makeLane = <Input, Output>(
  runtime: Runtime,
  send: BatcherOptions<Input, Output>["send"],
  options?: Omit<BatcherOptions<Input, Output>, "send" | "settle">,
): Lane<Input, Output> & Omit<Batcher<never>, "submit"> => {
  type Call = Parameters<Lane<Input, Output>>
  const batcher = makeBatcher<Call, Output>(runtime, {
    ...options,
    send: (calls) => send(calls.map((call) => call[0])),
    settle: (call, output) => call[1](output),
  })
  return Object.assign((...call: Call) => batcher.submit(call), batcher)
}

/** Tells a store's failure from its answer. */
export const isStoreError = (value: unknown): value is StoreError => value instanceof StoreError

/** Why an operation was not accepted, if it was not. */
export const errorIn = (reply: Reply | StoreError | undefined): StoreError | undefined => {
  if (reply?._tag === "Accepted") return undefined
  return isStoreError(reply) ? reply : new StoreError({ message: "it gave an answer that the protocol does not have" })
}
