import { Store, type StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { makeKeyShape } from "../../internal/store/keyShape.ts"
import { cacheOfBase, keyShapeName } from "../../internal/store/names.ts"
import type { Commands } from "../arguments.ts"
import { label } from "../format.ts"
import { tagOfKey } from "../keyState.ts"
import type { Outcome } from "../Problem.ts"
import type { Terminal } from "../terminal.ts"
import { checkCache, checkPrefix } from "../typos.ts"
import type { Visit } from "../visit.ts"

/** An event's name, its fields in JSON, and its text in the plain view. */
type Line = readonly [event: string, fields: object, text: string]

const lineOf = (cache: string, event: Store.FeedEvent): Line | undefined => {
  // The clearing that this announces has its own event.
  if ("key" in event && event.key === Store.EVERY_KEY) return undefined
  if (cache === Store.TAGS) {
    if (!("key" in event)) return ["tags-cleared", {}, "every tag"]
    const tag = tagOfKey(event.key)
    return tag === undefined ? undefined : ["tag", { tag }, label(tag)]
  }
  if (!("key" in event)) return [event._tag === "FilterFilled" ? "filter-filled" : "cleared", { cache }, label(cache)]
  return [event._tag.toLowerCase(), { cache, key: event.key }, `${label(cache)} ${label(event.key)}`]
}

const untilAborted = (signal: AbortSignal) =>
  Effect.callback<void>((resume) => {
    if (signal.aborted) resume(Effect.void)
    signal.addEventListener("abort", () => resume(Effect.void), { once: true })
  })

/** `seawall follow`. It lasts through outages, and reports each stretch in which it may have missed something. */
export const follow: (
  redis: Visit,
  terminal: Terminal,
  command: Commands["follow"],
  stop: AbortSignal,
) => Effect.Effect<Outcome, StoreError, Scope.Scope> = Effect.fnUntraced(function* (redis, terminal, { cache }, stop) {
  const { feed, names, router, store } = redis
  const print = ([event, fields, text]: Line) => {
    const at = Date.now()
    terminal.result({ at, event, ...fields }, () => [`${new Date(at).toISOString()}  ${event.padEnd(13)}  ${text}`])
  }

  // A tag may concern any cache, so tags are shown with each.
  const onMessage = (base: string, event: Store.FeedEvent) => {
    const name = cacheOfBase(names, base)
    const line = name !== undefined && (name === (cache ?? name) || name === Store.TAGS) && lineOf(name, event)
    if (line) print(line)
  }
  yield* Effect.acquireRelease(
    Effect.sync(() => feed.overhear(onMessage)),
    (end) => Effect.sync(end),
  )

  let hearing = true
  yield* store.open(Store.TAGS, (event) => {
    if ((event._tag !== "Link" && event._tag !== "Disconnected") || router.roster.isClosed()) return
    const isWhole = event._tag === "Link" && event.reachable && event.trustedUntil > 0
    if (isWhole === hearing) return
    hearing = isWhole
    print(
      isWhole ? ["resumed", {}, "the whole feed is heard again"] : ["gap", {}, "changes may be missed from here on"],
    )
  })
  terminal.note(`Following ${cache === undefined ? "every cache" : label(cache)} and the tags. Press Ctrl-C to stop.`)

  // An application may yet start under these names, so a doubt is only voiced.
  const voiceDoubts = Effect.gen(function* () {
    yield* checkPrefix(redis, terminal)
    if (cache === undefined || (yield* makeKeyShape(router, keyShapeName(names, cache)).read) !== undefined) return
    yield* checkCache(redis, terminal, cache)
  })
  yield* Effect.forkScoped(Effect.catch(voiceDoubts, ({ message }) => Effect.sync(() => terminal.note(message))))
  yield* untilAborted(stop)
  return "done" as const
})
