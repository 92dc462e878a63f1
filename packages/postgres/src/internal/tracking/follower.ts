/**
 * Keeps the store and this process's copies up with the outbox, in _passes_. A writer _settles_ by waiting for a pass that
 * begins after its COMMIT. Where it cannot, the process is _behind_, and serves no tracked value until one has ended.
 *
 * @module
 */
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import type * as Scope from "effect/Scope"
import * as ScopedRef from "effect/ScopedRef"
import { AFTER_FAILURE_MS, type Poller } from "../feed/poller.ts"
import { NOTHING } from "../feed/ranges.ts"
import { isSqlError, serverMessage } from "../unstable.ts"
import type { Report } from "../watch/report.ts"
import { advance, readNews } from "./changes.ts"
import { Blind, type Era, type EraParts, type Eras } from "./eras.ts"
import { tagOfName } from "./tags.ts"

const POLL_MS = 50
const LOOK_MS = 750
/** Less than the second that a writer is promised, to leave room for a late timer. */
const SETTLE_MS = 900

const STORE_DOWN = "the cache's store is down. Changes stay in the outbox until it is back."

/** What a statement may have changed. */
export type Due = "rows" | "schema"

export interface Follower {
  readonly settle: (due: Due) => Effect.Effect<void>
  /** The same for one who holds a connection, and so must not wait for another. The process is behind meanwhile. */
  readonly settleLater: (due: Due) => Effect.Effect<void>
}

export interface FollowerParts extends Pick<EraParts, "feed" | "store" | "invalidator"> {
  readonly poller: Poller
  readonly eras: Eras
  readonly report: Report
  /** The caches of this process's own `tables` that have a Bloom filter. */
  readonly filtered: ReadonlyArray<string>
}

/** Those who have asked for one pass. If it fails, the process is behind by the time that they are told. */
interface Round {
  due: Due | undefined
  readonly ended: Deferred.Deferred<void>
}

const newRound = (due?: Due): Round => ({ due, ended: Deferred.makeUnsafe() })

/** Gives the follower once a first pass has ended, well or not. */
export const startFollower: (parts: FollowerParts) => Effect.Effect<Follower, never, Scope.Scope> = Effect.fnUntraced(
  function* ({ feed, store, invalidator, poller, eras, report, filtered }: FollowerParts) {
    const { connection } = poller
    const wanted = Latch.makeUnsafe(true)
    let next = newRound("schema")
    /** Whether the poll has seen rows, which may be of a table that is not tracked. */
    let polled = false
    /** Whether the last pass has left something undone. */
    let retrying = false
    /** Every change that this snapshot sees has been taken from this process's copies. */
    let copiesAt: { readonly era: Era; readonly snapshot: string } | undefined

    /** The changes that have been read, and that the store has not confirmed. */
    const unconfirmed = yield* ScopedRef.make<void>(() => {})
    const behind = yield* ScopedRef.make<void>(() => {})
    /** The round that must end well before this process serves tracked values again. */
    let awaited: Round | undefined
    const everything = { tags: [tagOfName(feed)], filters: filtered.map((cache) => [cache, undefined] as const) }
    const distrustWhileAwaiting = ScopedRef.set(
      behind,
      Effect.suspend(() => (awaited === undefined ? Effect.void : invalidator.distrust(everything))),
    )

    // The round may begin within the call.
    const ask = (due: Due) => {
      const round = next
      if (round.due !== "schema") round.due = due
      wanted.openUnsafe()
      return round
    }
    const fallBehind = (due: Due) =>
      Effect.suspend(() => {
        awaited = next
        ask(due)
        return distrustWhileAwaiting
      })

    const failed = (cause: Cause.Cause<unknown>) => {
      const error = Cause.squash(cause)
      const why = isSqlError(error) ? [error.message, serverMessage(error) ?? []].flat().join(": ") : String(error)
      const log =
        error instanceof Blind
          ? report.incident(error.refusal.reason === "behind" ? "store" : "setup", error.refusal.why)
          : Predicate.isTagged(error, "CacheError")
            ? report.incident("store", STORE_DOWN)
            : report.incident("database", `the outbox or the catalog cannot be read (${why}). The Layer keeps trying.`)
      return Effect.andThen(report.up(false), log)
    }

    const read = Effect.fnUntraced(function* (due: Due | undefined) {
      for (let looks = due === "schema"; ; looks = true) {
        if (looks) yield* eras.look
        const era = eras.current()
        // Another process may have fired a writer's rows, and the feed not have brought that here yet.
        const since = due === undefined ? undefined : copiesAt?.era === era ? copiesAt?.snapshot : NOTHING
        const news = era && (yield* readNews(connection, feed, era, since))
        if (news !== undefined) return { era: era!, news, since }
      }
    })

    /** Gives what is left to do once the writers have been told. */
    const pass = Effect.fnUntraced(function* (due: Due | undefined, mustAdvance: boolean) {
      const { era, news, since } = yield* read(due)
      const { now, passed, unhandled, handled } = news
      yield* Effect.scoped(invalidator.distrust(handled))
      const fired = news.rows === 0 || (!store.isDown() && (yield* Effect.isSuccess(invalidator.fire(unhandled))))
      yield* ScopedRef.set(unconfirmed, fired ? Effect.void : invalidator.distrust(unhandled))
      const moves = news.rows > 0 || mustAdvance
      if (since !== undefined || (copiesAt?.era === era && copiesAt.snapshot === passed)) {
        copiesAt = { era, snapshot: moves ? now : passed }
      }
      retrying = !fired
      yield* report.backlog(fired ? 0 : news.rows, fired ? 0 : news.ageSeconds)
      if (!fired) return report.incident("store", STORE_DOWN)
      return Effect.andThen(report.handled(news.rows), moves ? advance(connection, feed, era, now) : Effect.void)
    })

    const round = Effect.gen(function* () {
      yield* retrying ? Effect.timeoutOption(wanted.await, AFTER_FAILURE_MS) : wanted.await
      wanted.closeUnsafe()
      const [mine, mustAdvance] = [next, polled]
      next = newRound()
      polled = false
      const exit = yield* Effect.exit(pass(mine.due, mustAdvance))
      if (Exit.isFailure(exit)) {
        retrying = true
        if (next.due !== "schema") next.due = mine.due ?? next.due
        if (awaited === mine || (awaited === undefined && mine.due !== undefined)) awaited = next
      } else if (awaited === mine) awaited = undefined
      yield* distrustWhileAwaiting
      yield* Deferred.done(mine.ended, Exit.void)
      yield* Effect.catchCause(Effect.flatten(exit), failed)
    })

    const tellOfTables = Effect.suspend(() => {
      const unrecorded = eras.current()?.unrecorded ?? []
      if (unrecorded.length === 0) return report.up(true)
      const message = `the triggers of ${unrecorded.join(" and ")} are missing or disabled, so nothing that reads there is stored. Run Postgres.install.`
      return Effect.andThen(report.up(false), report.incident("setup", message))
    })

    const look = Effect.catchCause(Effect.andThen(eras.look, tellOfTables), (cause) =>
      // The schema may have changed, or the feed have gone, with no way to tell the store.
      Effect.andThen(isSqlError(Cause.squash(cause)) ? Effect.void : fallBehind("schema"), failed(cause)),
    )

    const first = next
    for (const loop of [round, Effect.delay(look, LOOK_MS)]) {
      yield* Effect.forkScoped(Effect.interruptible(Effect.forever(loop)))
    }
    yield* poller.listen({
      pollMs: POLL_MS,
      isBusy: () => false,
      consumer: () => eras.current()?.consumer,
      failed,
      found: ({ lanes }) => {
        polled ||= lanes.length > 0
        if (polled && !retrying) wanted.openUnsafe()
      },
    })
    yield* Deferred.await(first.ended)

    let closed = false
    yield* Effect.addFinalizer(() => Effect.sync(() => (closed = true)))
    const settleLater = (due: Due) => Effect.suspend(() => (closed ? Effect.void : fallBehind(due)))
    const settle = Effect.fnUntraced(
      function* (due: Due) {
        if (closed) return
        const ended = yield* Effect.timeoutOption(Effect.interruptible(Deferred.await(ask(due).ended)), SETTLE_MS)
        if (Option.isNone(ended)) yield* settleLater(due)
      },
      Effect.provideService(Clock.Clock, yield* Clock.Clock),
    )
    return { settle, settleLater } satisfies Follower
  },
)
