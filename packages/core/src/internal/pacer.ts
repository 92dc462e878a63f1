import type { Runtime } from "./runtime.ts"

const STRETCH_MS = 50

/** Runs a task at once, or in a later tick if such tasks have held the event loop for a while. */
export type Pacer = (task: () => void) => void

/**
 * A batch sets many loads going in one tick, and a large value takes a while to encode. Unpaced, they would keep the
 * timers that renew their own leases from firing.
 */
export const makePacer = (runtime: Runtime): Pacer => {
  let waiting: Array<() => void> = []
  let stretchEnd: number | undefined

  const nextTick = () => {
    const tasks = waiting
    waiting = []
    stretchEnd = undefined
    tasks.forEach(pace)
  }

  const pace: Pacer = (task) => {
    if (stretchEnd === undefined) {
      stretchEnd = runtime.now() + STRETCH_MS
      runtime.defer(nextTick)
    } else if (waiting.length > 0 || runtime.now() > stretchEnd) {
      return void waiting.push(task)
    }
    task()
  }
  return pace
}
