import { Effect } from "effect"
import { setTimeout } from "node:timers/promises"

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
    const deadline = performance.now() + timeoutMs
    let cause: unknown
    while (performance.now() < deadline) {
      try {
        const value = await check()
        if (value) return value as Exclude<NonNullable<A>, false>
      } catch (error) {
        cause = error
      }
      await setTimeout(10, undefined, { signal })
    }
    throw new Error(`Waited ${timeoutMs} ms for ${what}`, { cause })
  })
