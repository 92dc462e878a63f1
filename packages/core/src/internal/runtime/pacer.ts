import type { Runtime } from "./runtime.ts"

const STRETCH_MS = 50

export interface Pacer {
  /** Runs a task at once, or in a later tick if such tasks have held the event loop for a while. */
  readonly pace: (task: () => void) => void
  readonly isBehind: () => boolean
}

/**
 * A batch sets many loads going in one tick, and a large value takes a while to encode. Unpaced, they would keep the
 * timers that renew their own leases from firing.
 */
export const makePacer = (runtime: Runtime, onCaughtUp: () => void): Pacer => {
  let waiting: Array<() => void> = []
  let stretchEnd: number | undefined

  const nextTick = () => {
    stretchEnd = undefined
    if (waiting.length === 0) return
    const tasks = waiting
    waiting = []
    for (const task of tasks) pace(task)
    if (waiting.length === 0) onCaughtUp()
  }

  const pace: Pacer["pace"] = (task) => {
    if (stretchEnd === undefined) {
      stretchEnd = runtime.now() + STRETCH_MS
      runtime.defer(nextTick)
    } else if (waiting.length > 0 || runtime.now() > stretchEnd) {
      return void waiting.push(task)
    }
    task()
  }

  return { pace, isBehind: () => waiting.length > 0 }
}
