import type { Store } from "@seawall/core"
import { Clock, Effect, type Scope } from "effect"
import { RedisSetupError } from "../../RedisSetupError.ts"
import { makeOutageLog } from "../client/outageLog.ts"
import type { PrimaryListener, PrimarySettings } from "../client/primary.ts"
import { makeRoster, type Roster } from "../client/roster.ts"
import { makeRouter } from "../client/router.ts"
import { invoke } from "../client/script.ts"
import type { Topology } from "../client/topology.ts"
import { HEARTBEAT } from "../lua/link.ts"
import { makeClear } from "./clear.ts"
import { makeEntries } from "./entries.ts"
import { makeFeed } from "./feed.ts"
import { makeFilter } from "./filter.ts"
import { cacheNames, storeNames } from "./names.ts"
import { vetPrimary } from "./vetting.ts"

const describeOrFail = (describe: () => Topology) =>
  Effect.suspend(() => {
    try {
      return Effect.succeed(describe())
    } catch (error) {
      return error instanceof RedisSetupError ? Effect.fail(error) : Effect.die(error)
    }
  })

/** Connects, and waits for the first attempt to end. Only a mistake in the set-up fails; a Redis that is down does not. */
export const makeStore = (
  describe: () => Topology,
  prefix: string,
  timeoutMs: number,
): Effect.Effect<Store.Service, RedisSetupError, Scope.Scope> =>
  Effect.gen(function* () {
    const topology = yield* describeOrFail(describe)
    const { access, mode, keyPrefix = "" } = topology
    const clock = yield* Clock.Clock
    const names = storeNames(`${keyPrefix}${prefix}`, access.db ?? 0)
    const feed = makeFeed()
    const logOutages = makeOutageLog(Effect.runForkWith(yield* Effect.context<never>()))
    let running = false

    const listener: PrimaryListener = {
      message: (text, heardOn) => feed.deliver(text, (origin) => roster.isCopy(origin, heardOn)),
      subscribed: () => feed.broadcast({ _tag: "Cleared" }),
      lost: () => feed.broadcast({ _tag: "Disconnected" }),
      changed: () => {
        if (!running) return
        feed.relink(roster.all())
        logOutages(roster)
      },
    }
    const settings: PrimarySettings = {
      access,
      mode,
      timeoutMs,
      channel: names.channel,
      vet: (connection) => vetPrimary(connection, names, mode),
      heartbeat: (channel, text) => invoke(HEARTBEAT, [], [channel, text]),
      now: () => clock.currentTimeMillisUnsafe(),
    }
    const roster: Roster = yield* Effect.acquireRelease(
      Effect.sync(() => makeRoster(topology, settings, listener)),
      (roster) =>
        Effect.sync(() => {
          running = false
          roster.close()
        }),
    )

    yield* Effect.promise(() => roster.started)
    const mistake = roster.failures().find((failure) => failure instanceof RedisSetupError)
    if (mistake !== undefined) return yield* mistake
    running = true
    listener.changed()

    const router = makeRouter(roster, mode === "cluster", timeoutMs)
    return {
      open: Effect.fnUntraced(function* (cache, onEvent) {
        const own = cacheNames(names, mode, cache)
        yield* Effect.acquireRelease(
          Effect.sync(() => feed.listen(own.base, onEvent)),
          (stop) => Effect.sync(stop),
        )
        return { ...makeEntries(router, own), clear: makeClear(router, own), filter: makeFilter(router, own) }
      }),
    }
  })
