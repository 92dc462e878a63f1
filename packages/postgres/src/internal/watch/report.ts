/**
 * A watcher's metrics and logs. No value of a row goes into either.
 *
 * @module
 */
import { Series } from "@seawall/core"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import type * as Scope from "effect/Scope"

const CAUSES = ["misfit", "handler", "store", "database", "setup"] as const
const REPEAT_MS = 60_000

/** What kept a change from its handler, or its handler from succeeding. */
export type Cause = (typeof CAUSES)[number]

export interface Report {
  /** Counts an incident. It is logged unless the same words were within the last minute. */
  readonly incident: (cause: Cause, message: string) => Effect.Effect<void>
  readonly handled: (rows: number) => Effect.Effect<void>
  readonly swept: Effect.Effect<void>
  readonly backlog: (rows: number, ageSeconds: number) => Effect.Effect<void>
  readonly up: (isUp: boolean) => Effect.Effect<void>
}

export const makeReport: (name: string, table: string, heading: string) => Effect.Effect<Report, never, Scope.Scope> =
  Effect.fnUntraced(function* (name: string, table: string, heading: string) {
    const attributes = { name, table }
    const gauge = (id: string, description: string) => Metric.gauge(id, { description, attributes })
    const counter = (id: string, description: string, more?: { readonly cause: Cause }) =>
      Metric.counter(id, { description, attributes: { ...attributes, ...more }, incremental: true })

    const depth = gauge("seawall_postgres_outbox_rows", "Changes that this watcher's consumer has yet to handle")
    const age = gauge("seawall_postgres_outbox_age_seconds", "The age of the oldest of those changes")
    const up = gauge("seawall_postgres_up", "1 while Postgres answers and the triggers are whole, else 0")
    const rows = counter("seawall_postgres_rows_total", "Changed rows that onRows has handled")
    const sweeps = counter("seawall_postgres_sweeps_total", "Calls of onAll that succeeded")
    const incidents = (cause: Cause) =>
      counter("seawall_postgres_incidents_total", "Times that a watcher could not go on as usual", { cause })
    for (const metric of [depth, age, up]) yield* Series.keep(metric)
    // A counter that first appears at 1 shows no increase.
    for (const metric of [rows, sweeps, ...CAUSES.map(incidents)]) {
      yield* Effect.andThen(Series.keep(metric), Metric.update(metric, 0))
    }

    const logged = new Map<string, number>()
    return {
      incident: Effect.fnUntraced(function* (cause, message) {
        yield* Metric.update(incidents(cause), 1)
        const now = yield* Clock.currentTimeMillis
        for (const [words, at] of logged) if (Math.abs(now - at) > REPEAT_MS) logged.delete(words)
        if (logged.has(message)) return
        logged.set(message, now)
        yield* (cause === "store" || cause === "database" ? Effect.logWarning : Effect.logError)(heading + message)
      }),
      handled: (count) => Metric.update(rows, count),
      swept: Metric.update(sweeps, 1),
      backlog: (count, seconds) => Effect.andThen(Metric.update(depth, count), Metric.update(age, seconds)),
      up: (isUp) => Metric.update(up, isUp ? 1 : 0),
    } satisfies Report
  })
