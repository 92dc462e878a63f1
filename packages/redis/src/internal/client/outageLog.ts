import { Effect } from "effect"
import { RedisSetupError } from "../../RedisSetupError.ts"
import type { Roster } from "./roster.ts"

/** Gives a function to call whenever the roster changes. It logs each outage once, and its end once. */
export const makeOutageLog = (log: (entry: Effect.Effect<void>) => void): ((roster: Roster) => void) => {
  let outage: { readonly since: number; explained: boolean } | undefined
  return (roster) => {
    const failures = roster.failures()
    if (failures.length > 0 && outage === undefined) {
      outage = { since: performance.now(), explained: false }
      log(Effect.logWarning(`Redis is unavailable: ${failures[0]!.message}. Caches go on without it until it is back.`))
    }
    if (outage === undefined) return
    // What would have stopped the application at start can only be logged once it runs.
    const mistake = failures.find((failure) => failure instanceof RedisSetupError)
    if (mistake !== undefined && !outage.explained) {
      outage.explained = true
      log(Effect.logError(`Redis cannot be used as it is set up. ${mistake.message}`))
    }
    if (failures.length > 0 || roster.all().some(({ connection }) => connection === undefined)) return
    log(Effect.logInfo(`Redis is back after ${((performance.now() - outage.since) / 1000).toFixed(1)} s.`))
    outage = undefined
  }
}
