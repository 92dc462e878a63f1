import { setTimeout as sleep } from "node:timers/promises"
import { StoreError } from "@seawall/core"
import hashSlotOf from "cluster-key-slot"
import * as Effect from "effect/Effect"
import type { Request } from "./request.ts"
import type { Connection } from "./connection.ts"
import { diagnose, isRefusal, Refusal, UNFIT } from "./failures.ts"
import { isNameless } from "./hashSlots.ts"
import type { Primary } from "./primary.ts"
import type { Roster } from "./roster.ts"
import { type Call, sendCall } from "./script.ts"

const MAX_REDIRECTS = 5
const MIGRATION_POLL_MS = 5
const MAX_MIGRATION_WAIT_MS = 1_000
const REDIRECT = /^(MOVED|ASK) (\d+) (.*):(\d+)$/

/** A call, or the way to make it once its primary is known. */
export type Routed = Call | ((primary: Primary) => Call)

/** Takes calls to the primary that serves their keys. Every rejection is a `StoreError`. */
export interface Router {
  readonly clustered: boolean
  /**
   * Whether the keys of one script, or of one plain command, may lie in several hash slots. An endpoint that hides its
   * shards says so only by refusing a call.
   */
  readonly spans: { script: boolean; command: boolean }
  readonly roster: Roster
  readonly ownerOf: (key: string) => Primary | undefined
  /** Sends a call whose keys share the hash slot of `key`. It is sent again only where Redis says that it did not run. */
  readonly call: <Reply>(key: string, call: Routed) => Promise<Reply>
  /** Sends a call that has no key. */
  readonly callOn: <Reply>(primary: Primary, call: Call) => Promise<Reply>
  /** Takes note of an error that a script met on `key`, and gives it as a `StoreError`. */
  readonly scriptError: (key: string, reply: string) => StoreError
}

/** What was thrown on the way to Redis, as the one kind of error that a store may give. */
export const toStoreError = (error: unknown): StoreError =>
  error instanceof StoreError ? error : new StoreError({ message: diagnose(error).message })

/** A call to the router as an Effect. */
export const attempt = <A>(run: () => Promise<A>): Effect.Effect<A, StoreError> =>
  Effect.callback((resume) => {
    run().then(
      (value) => resume(Effect.succeed(value)),
      (error) => resume(Effect.fail(toStoreError(error))),
    )
  })

/** Fails a walk with a cursor if a connection was lost on the way, since it may then have skipped keys. */
export const unbroken = <A>(router: Router, walk: Effect.Effect<A, StoreError>): Effect.Effect<A, StoreError> =>
  Effect.suspend(() => {
    const losses = router.roster.losses()
    const broken = () => new StoreError({ message: "a connection to Redis was lost half-way", transient: true })
    return Effect.filterOrFail(walk, () => router.roster.losses() === losses, broken)
  })

/** `onFailure` is told of each call that a working connection did not serve. */
export const makeRouter = (
  roster: Roster,
  clustered: boolean,
  timeoutMs: number,
  onFailure: (error: unknown) => void,
): Router => {
  const spans = { script: !clustered, command: !clustered }
  const ownerOf = (key: string) => roster.owner(clustered ? hashSlotOf(key) : 0)

  const outOfReach = (primary: Primary | undefined): StoreError => {
    const failure = primary?.failure ?? roster.failures()[0]
    return new StoreError({
      message: failure?.message ?? "no primary serves the key yet",
      transient: !roster.isClosed(),
    })
  }

  const notice = (connection: Connection | undefined, error: unknown) => {
    if (isRefusal(error, UNFIT)) connection?.close(error)
    else onFailure(error)
  }

  const callOn = <Reply>(primary: Primary | undefined, routed: Routed, asking = false): Promise<Reply> => {
    if (primary?.forChanges === undefined) return Promise.reject(outOfReach(primary))
    const call = typeof routed === "function" ? routed(primary) : routed
    const connection = call.changes ? primary.forChanges : primary.connection
    if (connection === undefined) return Promise.reject(outOfReach(primary))
    const ask = (request: Request) => {
      connection.send({ name: "asking", args: [] }).catch(() => {})
      return connection.send<Reply>(request)
    }
    return sendCall<Reply>(asking ? ask : connection.send, call).catch((error) => {
      notice(connection, error)
      throw error
    })
  }

  // The first look may have begun before the process was blocked, but the second begins after the call did.
  const callAfterLook = async <Reply>(key: string, call: Routed): Promise<Reply> => {
    for (let looks = 0; looks < 2 && roster.isOutdated(); looks++) await roster.discover()
    return callOn(ownerOf(key), call)
  }

  const callInCluster = async <Reply>(key: string, call: Routed): Promise<Reply> => {
    let primary = ownerOf(key)
    let asking = false
    let waitUntil: number | undefined
    for (let redirects = 0; ; redirects++) {
      try {
        return await callOn<Reply>(primary, call, asking)
      } catch (error) {
        if (isRefusal(error, REDIRECT) && redirects < MAX_REDIRECTS) {
          const [, kind, hashSlot, host, port] = REDIRECT.exec(error.reply)!
          asking = kind === "ASK"
          if (host === "?" && !asking) {
            // Only the layout has the address of a node without a name.
            await roster.discover()
            primary = ownerOf(key)
            continue
          }
          const address = { host: isNameless(host!) ? primary!.address.host : host!, port: Number(port) }
          primary = await roster.follow(address, asking ? undefined : Number(hashSlot))
          continue
        }
        // A call with several keys cannot run until its hash slot has finished moving.
        waitUntil ??= performance.now() + Math.min(timeoutMs, MAX_MIGRATION_WAIT_MS)
        if (!isRefusal(error, /^TRYAGAIN/) || performance.now() > waitUntil) throw error
        await sleep(MIGRATION_POLL_MS)
        primary = ownerOf(key)
        asking = false
        redirects = 0
      }
    }
  }

  return {
    clustered,
    spans,
    roster,
    ownerOf,
    callOn,
    call: clustered
      ? callInCluster
      : (key, call) => (roster.isOutdated() ? callAfterLook(key, call) : callOn(ownerOf(key), call)),
    scriptError: (key, reply) => {
      const connection = ownerOf(key)?.forChanges
      const error = new Refusal(connection?.label ?? "Redis", reply)
      notice(connection, error)
      return error
    },
  }
}
