import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import { ChurningMap } from "./churningMap.ts"
import type { Runtime } from "./runtime.ts"

/** How long the timer may outlast its last task, and so keep the process alive. */
const LINGER_MS = 50

/** Starts calling a task once a period, and gives the function that stops it. */
export type Ticker = (task: () => void) => () => void

/**
 * One timer for any number of repeating tasks. They share a period, so the order in which they were added is the order
 * in which they fall due, and a load that ends in time seldom touches a timer.
 */
export const makeTicker = (runtime: Runtime, periodMs: number): Ticker => {
  const dueAt = new ChurningMap<() => void, number>()
  let timer: Fiber.Fiber<void> | undefined
  let inLongSleep = false

  const loop = Effect.gen(function* () {
    for (let delay: number | undefined = Math.min(periodMs, LINGER_MS); delay !== undefined; ) {
      inLongSleep = delay > LINGER_MS
      yield* Effect.sleep(delay)
      inLongSleep = false
      const now = runtime.elapsed()
      const due: Array<() => void> = []
      // A timer may fire a fraction of a millisecond early.
      for (const [task, time] of dueAt.items) {
        if (time > now + 0.5) break
        due.push(task)
      }
      for (const task of due) {
        if (!dueAt.delete(task)) continue
        dueAt.items.set(task, runtime.elapsed() + periodMs)
        task()
      }
      const next = dueAt.items.values().next().value
      delay = next === undefined ? undefined : Math.max(1, Math.round(next - runtime.elapsed()))
    }
    timer = undefined
  })

  return (task) => {
    dueAt.items.set(task, runtime.elapsed() + periodMs)
    timer ??= runtime.fork(loop)
    return () => {
      dueAt.delete(task)
      if (!inLongSleep || dueAt.items.size > 0) return
      timer?.interruptUnsafe()
      timer = undefined
      inLongSleep = false
    }
  }
}
