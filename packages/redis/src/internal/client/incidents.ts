import { Series } from "@seawall/core"
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import type * as Scope from "effect/Scope"
import { RedisSetupError } from "../../RedisSetupError.ts"
import { formatAddress } from "./access.ts"
import { ELSEWHERE, Overdue, Refusal } from "./failures.ts"
import type { Roster } from "./roster.ts"

/** A failure that comes back within this long of its last time is still the same incident. */
const SAME_INCIDENT_MS = 60_000
/** A feed that has failed to come back so many times in a row is down, and was not merely dropped. */
const FEED_ATTEMPTS = 3
const SLOW_NAME_MS = 500

const CAUSES = ["outage", "feed", "slow", "full", "refused", "repair", "drop", "filter"] as const

/** Why a store has stopped caching, or has removed something unasked. */
export type Cause = (typeof CAUSES)[number]

/** Logs each incident of a store once, and counts it. */
export interface Incidents {
  /** Counts an incident, and logs a warning if there is one to give. */
  readonly report: (cause: Cause, warning: string | undefined) => void
  /** Takes note of a call that failed on a working connection. */
  readonly failed: (error: unknown) => void
  /** Takes note of how long the look-up of a name has taken. */
  readonly resolved: (name: string, ms: number) => void
  /** To be called whenever the roster changes. */
  readonly review: (roster: Roster) => void
}

export const makeIncidents = (prefix: string): Effect.Effect<Incidents, never, Scope.Scope> =>
  Effect.gen(function* () {
    const context = yield* Effect.context<never>()
    const log = Effect.runForkWith(context)
    const gauge = (id: string, description: string) => Metric.gauge(id, { description, attributes: { prefix } })
    const up = gauge("seawall_redis_up", "1 while every primary is in use, else 0")
    const feedUp = gauge("seawall_redis_feed_up", "1 while the feed of every primary in use is heard, else 0")
    const description = "Times that caching stopped, or that something was removed unasked"
    const counter = (cause: Cause) =>
      Metric.counter("seawall_redis_incidents_total", { description, attributes: { prefix, cause }, incremental: true })
    for (const metric of [up, feedUp]) yield* Series.keep(metric)
    for (const cause of CAUSES) yield* Series.keep(counter(cause))
    const lastSeen = new Map<string, number>()
    let outage: { readonly since: number; explained: boolean } | undefined
    let feedDown = false

    const report: Incidents["report"] = (cause, warning) => {
      counter(cause).updateUnsafe(1, context)
      if (warning !== undefined) log(Effect.logWarning(warning))
    }

    const reportOnce = (id: string, cause: Cause, warning: string) => {
      const now = performance.now()
      if (now - (lastSeen.get(id) ?? -Infinity) > SAME_INCIDENT_MS) report(cause, warning)
      lastSeen.set(id, now)
    }

    const reviewOutage = (roster: Roster) => {
      const failures = roster.failures()
      up.updateUnsafe(failures.length > 0 ? 0 : 1, context)
      if (failures.length > 0 && outage === undefined) {
        outage = { since: performance.now(), explained: false }
        report("outage", `Redis is unavailable: ${failures[0]!.message}. Caches go on without it until it is back.`)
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

    const reviewFeed = (roster: Roster) => {
      const primaries = roster.all()
      feedUp.updateUnsafe(primaries.some(({ deaf }) => deaf) ? 0 : 1, context)
      const down = primaries.find(({ feedFailure }) => (feedFailure?.attempts ?? 0) >= FEED_ATTEMPTS)
      if (down !== undefined && !feedDown) {
        feedDown = true
        const cause = `The feed of Redis at ${formatAddress(down.address)} is down: ${down.feedFailure!.why.message}`
        report("feed", `${cause}. Local tiers and Bloom mirrors are bypassed until it is back.`)
      } else if (feedDown && primaries.every(({ trustedUntil }) => trustedUntil > 0)) {
        feedDown = false
        log(Effect.logInfo("The feed of Redis is back."))
      }
    }

    return {
      report,
      review: (roster) => {
        reviewOutage(roster)
        reviewFeed(roster)
      },
      resolved: (name, ms) => {
        if (ms < SLOW_NAME_MS) return
        const warning = `DNS is slow: looking up ${name} took ${(ms / 1000).toFixed(1)} s.`
        reportOnce("dns", "slow", `${warning} Each new connection to Redis waits that long.`)
      },
      failed: (error) => {
        if (error instanceof Overdue) {
          const remedy = "Gets load without it whenever it is behind. Cache smaller values, or raise timeout."
          reportOnce("slow", "slow", `Redis is slow: ${error.message}. ${remedy}`)
        } else if (
          error instanceof Refusal &&
          !ELSEWHERE.test(error.reply) &&
          !/CROSSSLOT|^WRONGTYPE/.test(error.reply)
        ) {
          const code = error.reply.split(" ", 1)[0]!
          const remedy = "Raise maxmemory, or set maxmemory-policy to allkeys-lru."
          if (code === "OOM")
            reportOnce(code, "full", `Redis is full, so nothing more is stored: ${error.message}. ${remedy}`)
          else if (code !== "CLUSTERDOWN") reportOnce(code, "refused", `Redis refuses calls: ${error.message}.`)
        }
      },
    }
  })
