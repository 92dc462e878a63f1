import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type { Runtime } from "../runtime/runtime.ts"

export type Priority = "reload" | "probe"

/** Runs a background load in its turn. */
export type InTurn = <A, E>(priority: Priority, load: Effect.Effect<A, E>) => Effect.Effect<A, E>

/**
 * Bounds the calls of the source that background loads make. Up to `together` loads share a turn, since `lookupMany`
 * makes one call of them. Somebody may be waiting on a reload, so those go first, and probes get half the turns at most.
 */
export const makeTurns = (runtime: Runtime, concurrency: () => number, together: number): InTurn => {
  type Start = Deferred.Deferred<() => void>
  const waiting = { reload: new Array<Start>(), probe: new Array<Start>() }
  const running = { reload: 0, probe: 0 }
  let deferred = false

  const next = (): Priority | undefined => {
    if (running.reload + running.probe >= concurrency()) return undefined
    if (waiting.reload.length > 0) return "reload"
    return waiting.probe.length > 0 && running.probe < concurrency() / 2 ? "probe" : undefined
  }

  const startTurns = () => {
    deferred = false
    for (let priority = next(); priority !== undefined; priority = next()) {
      const [kind, group] = [priority, waiting[priority].splice(0, together)]
      let left = group.length
      running[kind]++
      const end = () => {
        if (--left > 0) return
        running[kind]--
        advance()
      }
      for (const start of group) Deferred.doneUnsafe(start, Effect.succeed(end))
    }
  }

  const advance = () => {
    if (together === 1) return startTurns()
    if (!deferred) runtime.defer(startTurns)
    deferred = true
  }

  // Only the closing of the cache interrupts these, after which no turn is needed.
  return (priority, load) =>
    Effect.suspend(() => {
      const start = Deferred.makeUnsafe<() => void>()
      waiting[priority].push(start)
      advance()
      return Effect.flatMap(Deferred.await(start), (end) => Effect.ensuring(load, Effect.sync(end)))
    })
}
