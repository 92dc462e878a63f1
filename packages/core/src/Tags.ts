/**
 * Tags name what many entries have in common, so that one change invalidates them all, in every cache of a store.
 *
 * @module
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Request from "effect/Request"
import * as RequestResolver from "effect/RequestResolver"
import type * as Scope from "effect/Scope"
import type { HoldOption, Writer } from "./Cache.ts"
import { CacheError, TAGS_LABEL } from "./CacheError.ts"
import { type Around, CurrentLoad, WhileWaiting } from "./Hooks.ts"
import { openSession } from "./internal/session/sharing.ts"
import { isTooLong, keyOfTag, MAX_TAG_BYTES, NO_TAG } from "./internal/tags/tag.ts"
import { detach } from "./internal/detach.ts"
import { givenLoadOf, inLoad, attributeToLoad } from "./internal/lookup/currentLoad.ts"
import { onBehalfOf, type RunningLoad } from "./internal/lookup/runningLoad.ts"
import { makeRuntime } from "./internal/runtime/runtime.ts"
import { makeCounters } from "./internal/telemetry.ts"
import { holdMsOf, makeWriter } from "./internal/write/writer.ts"
import { type CacheStore, TAGS } from "./store/CacheStore.ts"

/** Changes tags as a `CacheWriter` changes keys. */
export interface TagWriter {
  /**
   * Runs the mutation, uninterrupted, and invalidates every entry that has the tag. It is safe even if the process dies
   * half-way.
   *
   * @example
   * ```ts
   * import type { Tags } from "@seawall/core"
   * import type { Effect } from "effect"
   *
   * declare const tags: Tags.TagWriter
   * declare const saveName: (id: number, name: string) => Effect.Effect<void>
   *
   * export const rename = (id: number, name: string) => tags.write(`product:${id}`, saveName(id, name))
   * ```
   */
  readonly write: Writer<string>["write"]
  /**
   * `write`, for a mutation that changes several tags.
   *
   * @example
   * ```ts
   * import type { Tags } from "@seawall/core"
   * import type { Effect } from "effect"
   *
   * declare const tags: Tags.TagWriter
   * declare const moveProducts: (from: string, to: string) => Effect.Effect<void>
   *
   * export const merge = tags.writeMany(["category:lamps", "category:lights"], moveProducts("lamps", "lights"))
   * ```
   */
  readonly writeMany: Writer<string>["writeMany"]
  /**
   * Invalidates every entry that has the tag, after a change that is already made.
   *
   * @example
   * ```ts
   * import type { Tags } from "@seawall/core"
   *
   * declare const tags: Tags.TagWriter
   *
   * export const onProductChanged = (id: number) => tags.invalidate(`product:${id}`)
   * ```
   */
  readonly invalidate: Writer<string>["invalidate"]
  /**
   * `invalidate`, for several tags at once.
   *
   * @example
   * ```ts
   * import type { Tags } from "@seawall/core"
   *
   * declare const tags: Tags.TagWriter
   *
   * export const onImported = (ids: Array<number>) => tags.invalidateMany(ids.map((id) => `product:${id}`))
   * ```
   */
  readonly invalidateMany: Writer<string>["invalidateMany"]
  /**
   * Invalidates every entry that was given tags, be it an empty list, in every cache of the store.
   *
   * @example
   * ```ts
   * import type { Tags } from "@seawall/core"
   * import { Effect } from "effect"
   *
   * declare const tags: Tags.TagWriter
   * declare const restoreBackup: Effect.Effect<void>
   *
   * export const restore = Effect.andThen(restoreBackup, tags.invalidateAll)
   * ```
   */
  readonly invalidateAll: Writer<string>["invalidateAll"]
}

/** The `TagWriter`, as a service. */
export class Tags extends Context.Service<Tags, TagWriter>()("@seawall/core/Tags") {}

const idOf = (tag: string): string => {
  const key = keyOfTag("Tags", tag)
  if (!isTooLong(key)) return key
  const detail = `a tag may have at most ${MAX_TAG_BYTES} bytes. Use a hash of a longer text.`
  throw new CacheError({ cache: TAGS_LABEL, reason: { _tag: "InvalidKey", detail } })
}

/**
 * A writer for the tags of the current store.
 *
 * @example
 * ```ts
 * import { Tags } from "@seawall/core"
 * import { Effect } from "effect"
 *
 * export const dropTenant = Effect.fn(function* (tenant: number) {
 *   const tags = yield* Tags.make()
 *   yield* tags.invalidate(`tenant:${tenant}`)
 * }, Effect.scoped)
 * ```
 */
export const make = (options: HoldOption = {}): Effect.Effect<TagWriter, never, CacheStore | Scope.Scope> => {
  const holdMs = holdMsOf("Tags.make: holdFor", options)
  return detach(
    Effect.gen(function* () {
      const session = yield* openSession(TAGS)
      const runtime = yield* makeRuntime
      const counters = yield* makeCounters(TAGS_LABEL)
      const writer = makeWriter({ name: TAGS_LABEL, idOf, session, runtime, counters, holdMs })
      const { write, writeMany, invalidate, invalidateMany, invalidateAll } = writer
      return { write, writeMany, invalidate, invalidateMany, invalidateAll }
    }),
  )
}

/**
 * Provides `make`'s writer as the service `Tags`.
 *
 * @example
 * ```ts
 * import { MemoryStore, Tags } from "@seawall/core"
 * import { Layer } from "effect"
 *
 * export const TagsLive = Tags.layer().pipe(Layer.provide(MemoryStore.layer()))
 *
 * export const dropTenant = (tenant: number) => Tags.Tags.use((tags) => tags.invalidate(`tenant:${tenant}`))
 * ```
 */
export const layer = (options?: HoldOption): Layer.Layer<Tags, never, CacheStore> => Layer.effect(Tags, make(options))

/**
 * Gives tags to the value that is being loaded, at any point of its lookup. Outside a lookup it does nothing.
 *
 * @example
 * ```ts
 * import { Tags } from "@seawall/core"
 * import { Effect } from "effect"
 *
 * export const rolesOf = (user: number) => Effect.as(Tags.add(`user:${user}`, "roles"), ["reader"])
 * ```
 */
export const add = (...tags: ReadonlyArray<string>): Effect.Effect<void> =>
  Effect.withFiberSucceed((fiber) => {
    const load = attributeToLoad(fiber)
    const keys = tags.length > 0 ? tags.map((tag) => keyOfTag("Tags.add", tag)) : [NO_TAG]
    if (load?.stopped === false) for (const key of keys) load.ground().tags.add(key)
  })

/**
 * Until the scope closes, this process neither serves nor stores a value that has one of these tags, and its local copies of
 * those are gone for good. Nothing is sent to the store. It is for a change that has yet to reach the store, or the feed.
 */
export const distrust = (tags: Iterable<string>): Effect.Effect<void, never, CacheStore | Scope.Scope> =>
  Effect.flatMap(openSession(TAGS), (session) =>
    session.distrust(Array.from(tags, (tag) => keyOfTag("Tags.distrust", tag))),
  )

/** Runs a part of a lookup whose gets are no dependencies, such as one that fetches a credential. */
export const untracked = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.withFiber((fiber) => {
    const load = attributeToLoad(fiber)
    return load === undefined ? effect : inLoad(effect, onBehalfOf([load], false, givenLoadOf(fiber) === undefined))
  })

/**
 * Makes a resolver's gets and `Tags.add` count for every lookup that has a request in the batch. Effect runs a batch in
 * the context of its first requester, so without this they would count for that one alone.
 */
export const resolver = <A extends Request.Any>(
  self: RequestResolver.RequestResolver<A>,
): RequestResolver.RequestResolver<A> =>
  RequestResolver.makeWith({
    ...self,
    // A request that the resolver's own cache answers is in no batch, so nothing shows what its answer rests on.
    preCheck:
      self.preCheck &&
      ((entry) => {
        const batched = self.preCheck!(entry)
        const load = Context.get(entry.context as Context.Context<never>, CurrentLoad) as RunningLoad | undefined
        if (!batched && load?.tracks) load.ground().proven = false
        return batched
      }),
    runAll: (entries, key) => {
      const contexts = entries.map(({ context }) => context as Context.Context<never>)
      const [first, ...others] = new Set(contexts.flatMap((context) => Context.get(context, CurrentLoad) ?? []))
      if (first === undefined) return self.runAll(entries, key)
      // Each of those lookups may hold something that a load inside the batch needs.
      const waits = [...new Set(contexts.map((context) => Context.get(context, WhileWaiting)))]
      const whileWaiting: Around = (wait) => waits.reduce((inner, around) => around(inner), wait)
      const batch = Effect.provideService(
        Effect.suspend(() => self.runAll(entries, key)),
        WhileWaiting,
        whileWaiting,
      )
      const requesters = [first, ...others] as [RunningLoad, ...Array<RunningLoad>]
      const load = Object.assign(onBehalfOf(requesters, true), { requesters })
      if (contexts.every((context) => Context.get(context, CurrentLoad))) load.shareShelf()
      return inLoad(batch, load)
    },
  })
