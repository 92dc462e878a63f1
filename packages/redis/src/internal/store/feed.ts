import { Store } from "@seawall/core"
import type { Primary } from "../client/primary.ts"
import { baseOf, keyOf } from "./names.ts"
import type { Recovery } from "./recovery.ts"

/** How often `relink` must be called at least. */
export const RELINK_MS = 250
/** A longer gap between two calls of `relink` means that the process did not run. */
const PAUSE_MS = 1_250

type Listener = (event: Store.FeedEvent) => void
type Overhearer = (base: string, event: Store.FeedEvent) => void
type Link = Extract<Store.FeedEvent, { readonly _tag: "Link" }>

/** Hands what the primaries hear to the caches that are open. */
export interface Feed {
  /** Starts with the present `Link`. Gives the way to stop. */
  readonly listen: (base: string, listener: Listener) => () => void
  /** Hears the messages for every base, of any prefix, and nothing that is broadcast. Gives the way to stop. */
  readonly overhear: (listener: Overhearer) => () => void
  /** Delivers a message from the channel: a tag, on Cluster "@" and its origin, a space, and an entry or a cache's base. */
  readonly deliver: (message: string, heardOn: Primary, isCopy: (origin: string, heardOn: Primary) => boolean) => void
  readonly broadcast: (event: Store.FeedEvent) => void
  /** Tells the caches if the primaries' state makes for another `Link`. */
  readonly relink: (primaries: ReadonlyArray<Primary>) => void
}

export const makeFeed = (recovery: Recovery, now: () => number): Feed => {
  const caches = new Map<string, Set<Listener>>()
  const overhearers = new Set<Overhearer>()
  let link: Link = { _tag: "Link", reachable: false, trustedUntil: 0 }
  let relinked = { at: performance.now(), epoch: now() }
  let wokeAt = -Infinity

  const linkOf = (primaries: ReadonlyArray<Primary>): Link => {
    const up = primaries.filter(({ connection }) => connection !== undefined)
    const trustedUntil = up.length > 0 ? Math.min(...up.map(({ trustedUntil }) => trustedUntil)) : 0
    // A node that is cut off may serve its copies. One that could read a primary, and cannot hear it, must not.
    if (up.length > 0 && (up.length === primaries.length || up.some(({ deaf }) => deaf))) {
      return { _tag: "Link", reachable: true, trustedUntil }
    }
    // A connection that died while the process did not run says nothing of the server. Only a new attempt does.
    const isSure = primaries.every(({ connection, failingFrom }) => connection !== undefined || failingFrom > wokeAt)
    const cutOffUntil = isSure ? now() + Store.MAX_FEED_LAG_MS - RELINK_MS : 0
    return { _tag: "Link", reachable: false, trustedUntil: isSure ? trustedUntil : 0, cutOffUntil }
  }

  const broadcast = (event: Store.FeedEvent) => {
    for (const listeners of caches.values()) for (const listener of listeners) listener(event)
  }

  return {
    broadcast,
    listen: (base, onEvent) => {
      const listener: Listener = (event) => onEvent(event)
      const listeners = caches.get(base) ?? new Set()
      caches.set(base, listeners.add(listener))
      listener(link)
      return () => {
        listeners.delete(listener)
        if (listeners.size === 0) caches.delete(base)
      }
    },
    overhear: (listener) => {
      overhearers.add(listener)
      return () => void overhearers.delete(listener)
    },
    deliver: (message, heardOn, isCopy) => {
      const space = message.indexOf(" ")
      const name = message.slice(space + 1)
      const base = baseOf(name)
      const head = message.slice(0, space)
      const [_tag, origin] = head.includes("@") ? head.split("@") : [head]
      if (base === "" || (origin !== undefined && isCopy(origin, heardOn))) return
      if (_tag === "Changed") recovery.noteChanged(heardOn, name)
      else if (_tag === "Cleared") recovery.noteCleared(base)
      const listeners = caches.get(base)
      if (listeners === undefined && overhearers.size === 0) return
      // A tag that this release does not know may stand for any change.
      const event: Store.FeedEvent =
        _tag === "Changed" || _tag === "Released"
          ? { _tag, key: keyOf(name, base) }
          : { _tag: _tag === "FilterFilled" ? _tag : "Cleared" }
      for (const listener of listeners ?? []) listener(event)
      for (const listener of overhearers) listener(base, event)
    },
    relink: (primaries) => {
      // The monotonic clock stands still while a whole machine is suspended.
      const last = relinked
      relinked = { at: performance.now(), epoch: now() }
      if (Math.max(relinked.at - last.at, relinked.epoch - last.epoch) > PAUSE_MS) wokeAt = relinked.at
      const next = linkOf(primaries)
      if (next.reachable && link.reachable && next.trustedUntil === link.trustedUntil) return
      link = next
      broadcast(link)
    },
  }
}
