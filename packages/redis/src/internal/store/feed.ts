import type { Store } from "@seawall/core"
import type { Primary } from "../client/primary.ts"
import { keyOf } from "./names.ts"

type Listener = (event: Store.FeedEvent) => void
type Link = Extract<Store.FeedEvent, { readonly _tag: "Link" }>

/** Hands what the primaries hear to the caches that are open. */
export interface Feed {
  /** Starts with the present `Link`. Gives the way to stop. */
  readonly listen: (base: string, listener: Listener) => () => void
  /** Delivers a message from the channel: a tag, on Cluster "@" and its origin, a space, and an entry or a cache's base. */
  readonly deliver: (message: string, isCopy: (origin: string) => boolean) => void
  readonly broadcast: (event: Store.FeedEvent) => void
  /** Tells the caches if the primaries' state makes for another `Link`. */
  readonly relink: (primaries: ReadonlyArray<Primary>) => void
}

const linkOf = (primaries: ReadonlyArray<Primary>): Link => {
  const up = primaries.filter(({ connection }) => connection !== undefined)
  return {
    _tag: "Link",
    // A node that is cut off may serve its copies. One that could read a primary, and cannot hear it, must not.
    reachable: up.length > 0 && (up.length === primaries.length || up.some(({ deaf }) => deaf)),
    trustedUntil: up.length > 0 ? Math.min(...up.map(({ trustedUntil }) => trustedUntil)) : 0,
  }
}

export const makeFeed = (): Feed => {
  const caches = new Map<string, Set<Listener>>()
  let link = linkOf([])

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
    deliver: (message, isCopy) => {
      const space = message.indexOf(" ")
      const name = message.slice(space + 1)
      const base = name.slice(0, name.indexOf("{") + 1)
      const listeners = caches.get(base)
      if (listeners === undefined) return
      const [_tag, origin] = message.slice(0, space).split("@")
      if (origin !== undefined && isCopy(origin)) return
      // A tag that this release does not know may stand for any change.
      const event: Store.FeedEvent =
        _tag === "Changed" || _tag === "Released"
          ? { _tag, key: keyOf(name, base) }
          : { _tag: _tag === "FilterFilled" ? _tag : "Cleared" }
      for (const listener of listeners) listener(event)
    },
    relink: (primaries) => {
      const next = linkOf(primaries)
      if (next.reachable === link.reachable && next.trustedUntil === link.trustedUntil) return
      link = next
      broadcast(link)
    },
  }
}
