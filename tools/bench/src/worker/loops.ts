/**
 * The loops that are measured. Each has one shape in both styles: `inFlight` callers take the next request from a
 * shared list until it is used up. The loops that read the clock are separate code, so the others pay nothing for it.
 *
 * @module
 */
import { Effect } from "effect"

/** Makes each request once, and shows `check` the answer. With `record`, also gives each call's milliseconds. */
export type Pass<Request> = (requests: ReadonlyArray<Request>, record?: (ms: number) => void) => Promise<unknown>

/** A pass of callers that `await`. */
export const promisePass =
  <Request, A>(
    call: (request: Request) => Promise<A>,
    check: (request: Request, answer: A) => void,
    inFlight: number,
  ): Pass<Request> =>
  (requests, record) => {
    let next = 0
    const caller = record
      ? async () => {
          while (next < requests.length) {
            const request = requests[next++]!
            const began = performance.now()
            const answer = await call(request)
            record(performance.now() - began)
            check(request, answer)
          }
        }
      : async () => {
          while (next < requests.length) {
            const request = requests[next++]!
            check(request, await call(request))
          }
        }
    return Promise.all(Array.from({ length: inFlight }, caller))
  }

/** A pass of fibers that `yield*`. */
export const effectPass = <Request, A>(
  call: (request: Request) => Effect.Effect<A, unknown>,
  check: (request: Request, answer: A) => void,
  inFlight: number,
): Pass<Request> => {
  // Made once: each new generator function has a prototype of its own, which would make Effect's loop polymorphic.
  const plain = Effect.fnUntraced(function* (requests: ReadonlyArray<Request>, cursor: { next: number }) {
    while (cursor.next < requests.length) {
      const request = requests[cursor.next++]!
      check(request, yield* call(request))
    }
  })
  const timed = Effect.fnUntraced(function* (
    requests: ReadonlyArray<Request>,
    cursor: { next: number },
    record: (ms: number) => void,
  ) {
    while (cursor.next < requests.length) {
      const request = requests[cursor.next++]!
      const began = performance.now()
      const answer = yield* call(request)
      record(performance.now() - began)
      check(request, answer)
    }
  })
  return (requests, record) => {
    const cursor = { next: 0 }
    const callers = Array.from({ length: inFlight }, () =>
      record ? timed(requests, cursor, record) : plain(requests, cursor),
    )
    return Effect.runPromise(Effect.all(callers, { concurrency: "unbounded", discard: true }))
  }
}
