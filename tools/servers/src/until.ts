import { Effect } from "effect"
import { setTimeout } from "node:timers/promises"

/**
 * Paces the attempts of one wait. Call the result before each: it gives the pause that follows a failure, or `undefined`
 * for the last attempt. That one begins after `timeoutMs`, so a process that was kept waiting still gets its turn.
 * Pauses are a twentieth of the time so far, since polls would otherwise be most of a long wait's CPU.
 */
export const pacer = (timeoutMs: number, leastMs = 10): (() => number | undefined) => {
  const began = performance.now()
  return () => {
    const waitedMs = performance.now() - began
    if (waitedMs >= timeoutMs) return undefined
    return Math.min(Math.max(leastMs, Math.min(waitedMs / 20, 250)), Math.ceil(timeoutMs - waitedMs))
  }
}

/**
 * Polls until `check` gives a truthy value, on real time whatever the `Clock`. A rejection counts as "not yet".
 * Dies after `timeoutMs`, saying `what` was awaited.
 */
export const until = <A>(
  what: string,
  check: () => A | Promise<A>,
  timeoutMs = 30_000,
): Effect.Effect<Exclude<NonNullable<A>, false>> =>
  Effect.promise(async (signal) => {
    const pace = pacer(timeoutMs)
    let cause: unknown
    for (;;) {
      const pauseMs = pace()
      try {
        const value = await check()
        if (value) return value as Exclude<NonNullable<A>, false>
      } catch (error) {
        cause = error
      }
      if (pauseMs === undefined) throw new Error(`Waited ${timeoutMs} ms for ${what}`, { cause })
      await setTimeout(pauseMs, undefined, { signal })
    }
  })
