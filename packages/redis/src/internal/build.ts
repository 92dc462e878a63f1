import { Store } from "@seawall/core"
import * as Clock from "effect/Clock"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { RedisSetupError } from "../RedisSetupError.ts"
import { makeIncidents } from "./client/incidents.ts"
import type { PrimaryListener, PrimarySettings } from "./client/primary.ts"
import { makeRoster, type Roster } from "./client/roster.ts"
import { makeRouter, type Router } from "./client/router.ts"
import { Timing } from "./client/timing.ts"
import type { Topology } from "./client/topology.ts"
import { makeClear } from "./store/clear.ts"
import { makeEntries } from "./store/entries.ts"
import { type Feed, makeFeed, RELINK_MS } from "./store/feed.ts"
import { makeFilter } from "./store/filter.ts"
import { makeKeyShape } from "./store/keyShape.ts"
import { makeMgets } from "./store/mgets.ts"
import { cacheNames, keyShapeName, type StoreNames, storeNames } from "./store/names.ts"
import { makeRecovery } from "./recovery/index.ts"
import { makeStamps } from "./store/stamps.ts"
import { makeWitnesses } from "./store/witnesses.ts"

/** Says where to connect. A password's Effect is run with the given services. */
export type Describe = (context: Context.Context<never>) => Topology

/** A store, and the parts that reach past any one cache. */
export interface Assembly {
  readonly store: Store.Service
  readonly topology: Topology
  readonly names: StoreNames
  readonly router: Router
  readonly feed: Feed
}

/**
 * Connects, and waits for the first attempt to end. Only a mistake in the set-up fails; a Redis that is down does not.
 * With `attendants` of its own, a store takes no part in recovery, and so must neither serve values nor `Put` them.
 */
export const assemble = (
  describe: Describe,
  prefix: string,
  timeoutMs: number,
  attendants?: (names: StoreNames, topology: Topology) => PrimarySettings["attend"],
): Effect.Effect<Assembly, RedisSetupError, Scope.Scope> =>
  Effect.gen(function* () {
    const context = yield* Effect.context<never>()
    const topology = yield* Effect.catchDefect(
      Effect.sync(() => describe(context)),
      (error) => (error instanceof RedisSetupError ? Effect.fail(error) : Effect.die(error)),
    )
    const { accessTo, mode, keyPrefix = "" } = topology
    const clock = yield* Clock.Clock
    const names = storeNames(`${keyPrefix}${prefix}`, topology.db ?? 0)
    const now = () => clock.currentTimeMillisUnsafe()
    const incidents = yield* makeIncidents(names.prefix)
    const dial: Topology["translate"] = topology.translate ?? ((address) => address)
    const recovery = makeRecovery({ names, mode, timeoutMs, incidents, dial, rediscover: () => roster.discover() })
    const feed = makeFeed(recovery, now)
    let running = false

    const listener: PrimaryListener = {
      message: (text, heardOn) => feed.deliver(text, heardOn, roster.isCopy),
      subscribed: () => feed.broadcast({ _tag: "Cleared" }),
      lost: () => feed.broadcast({ _tag: "Disconnected" }),
      changed: () => {
        if (!running) return
        feed.relink(roster.all())
        incidents.review(roster)
      },
    }
    const attend = attendants?.(names, topology) ?? recovery.attend
    const timing = new Timing(timeoutMs, incidents.resolved)
    const settings: PrimarySettings = { accessTo, mode, timing, channel: names.channel, attend, now }
    const ticker = () => setInterval(() => feed.relink(roster.all()), RELINK_MS)
    const roster: Roster = yield* Effect.acquireRelease(
      Effect.sync(() => makeRoster(topology, settings, listener)),
      (roster) =>
        Effect.sync(() => {
          running = false
          roster.close()
          feed.broadcast({ _tag: "Cleared" })
        }),
    )

    yield* Effect.promise(() => roster.started)
    const mistake = roster.failures().find((failure) => failure instanceof RedisSetupError)
    if (mistake !== undefined) return yield* mistake
    running = timing.hasStarted = true
    listener.changed()
    yield* Effect.acquireRelease(Effect.sync(ticker), (timer) => Effect.sync(() => clearInterval(timer)))

    const router = makeRouter(roster, mode === "cluster", timeoutMs, incidents.failed)
    const mgets = makeMgets(router)
    const store: Store.Service = {
      open: Effect.fnUntraced(function* (cache, onEvent) {
        const own = cacheNames(names, mode, cache)
        yield* Effect.acquireRelease(
          Effect.sync(() => feed.listen(own.base, onEvent)),
          (stop) => Effect.sync(stop),
        )
        const entries = makeEntries(router, mgets, own, recovery)
        return {
          read: entries.read,
          apply: entries.apply,
          ...makeStamps(router, mgets, own, cache === Store.TAGS, entries),
          clear: makeClear(router, own, recovery),
          filter: makeFilter(router, own, recovery, makeWitnesses(router, own, recovery, incidents)),
          keyShape: makeKeyShape(router, keyShapeName(names, cache)),
          closed: roster.isClosed,
        }
      }),
    }
    return { store, topology, names, router, feed }
  })
