import type * as Scheduler from "effect/Scheduler"

/** A guest that does nothing but yield must still let the event loop run. */
const TASKS_PER_TURN = 10_000

/**
 * A scheduler whose fibers run only in turns of their own, each of which lasts until none of them has work left. A
 * `RequestResolver` runs a batch with the services of its first request, after one yield. A batch that a guest opens is so
 * closed before any other fiber can join it, and nobody else's request runs in the host's transaction.
 */
export const secluded = (scheduler: Scheduler.Scheduler): Scheduler.Scheduler => {
  const outside = scheduler.makeDispatcher()
  const tasks: Array<() => void> = []
  let inTurn = false

  const turn = () => {
    if (inTurn) return
    inTurn = true
    try {
      for (let done = 0; done < TASKS_PER_TURN && tasks.length > 0; done++) tasks.shift()!()
    } finally {
      inTurn = false
      if (tasks.length > 0) outside.scheduleTask(turn, 0)
    }
  }

  const dispatcher: Scheduler.SchedulerDispatcher = {
    scheduleTask: (task) => {
      if (tasks.push(task) === 1 && !inTurn) outside.scheduleTask(turn, 0)
    },
    flush: turn,
  }
  return {
    executionMode: "async",
    shouldYield: (fiber) => !inTurn || scheduler.shouldYield(fiber),
    makeDispatcher: () => dispatcher,
  }
}
