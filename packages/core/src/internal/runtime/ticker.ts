import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import { Roll } from "./roll.ts"
import type { Runtime } from "./runtime.ts"

/** How long the timer may outlast its last task, and so keep the process alive. */
const LINGER_MS = 50

/** Starts calling a task once a period, and gives the function that stops it. */
export type Ticker = (task: () => void) => () => void

class Tick {
  readonly task: () => void
  dueAt = 0
  /** Takes it off the roll. It is `undefined` once it has been stopped. */
  remove: (() => void) | undefined = undefined

  constructor(task: () => void) {
    this.task = task
  }
}

/**
 * One timer for any number of repeating tasks. They share a period, so the order in which they were added is the order
 * in which they fall due, and a load that ends in time seldom touches a timer.
 */
export const makeTicker = (runtime: Runtime, periodMs: number): Ticker => {
  const ticks = new Roll<Tick>()
  let timer: Fiber.Fiber<void> | undefined
  let inLongSleep = false

  const schedule = (tick: Tick) => {
    tick.dueAt = runtime.elapsed() + periodMs
    tick.remove = ticks.add(tick)
  }

  const loop = Effect.gen(function* () {
    for (let delay: number | undefined = Math.min(periodMs, LINGER_MS); delay !== undefined; ) {
      inLongSleep = delay > LINGER_MS
      yield* Effect.sleep(delay)
      inLongSleep = false
      const now = runtime.elapsed()
      // A timer may fire a fraction of a millisecond early.
      for (const tick of ticks.oldestWhile(({ dueAt }) => dueAt <= now + 0.5)) {
        if (tick.remove === undefined) continue
        tick.remove()
        schedule(tick)
        tick.task()
      }
      const next = ticks.oldest?.dueAt
      delay = next === undefined ? undefined : Math.max(1, Math.round(next - runtime.elapsed()))
    }
    timer = undefined
  })

  return (task) => {
    const tick = new Tick(task)
    schedule(tick)
    timer ??= runtime.fork(loop)
    return () => {
      tick.remove?.()
      tick.remove = undefined
      if (!inLongSleep || ticks.oldest !== undefined) return
      timer?.interruptUnsafe()
      timer = undefined
      inLongSleep = false
    }
  }
}
