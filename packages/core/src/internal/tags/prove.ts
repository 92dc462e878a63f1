/**
 * Shows that nothing which a value rests on has changed since it was read, and gives the stamps that will show it later.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import type { UnstoredCause } from "../../Cache.ts"
import { limits } from "../../limits.ts"
import { TAGS } from "../../store/CacheStore.ts"
import { HANDOFF_MS } from "../../store/Protocol.ts"
import type { Basis, Stamps } from "../../store/Slot.ts"
import { changeOf, type StampCause } from "./causes.ts"
import { heardNow } from "./heard.ts"
import type { OnTokens } from "./stampLanes.ts"
import type { Positions } from "./tagLogs.ts"
import { isTooLong, MAX_TAG_BYTES } from "./tag.ts"
import type { Derivation } from "./derivation.ts"
import type { Grounds, Taken } from "./grounds.ts"
import type { OpenNamespace, StampParts } from "./namespaces.ts"

/** The longest that a stamp is kept without being asked for again, so that entries with no ttl leave none for ever. */
const MAX_STAMP_MS = 30 * 86_400_000

const OTHER_STORE =
  "its lookup reads a cache on another store, whose changes could not reach it, so the value is returned but not stored. Build both on one store, or put Tags.untracked round that get."

const widened = (cache: string) =>
  `a value has over ${limits.dependencies} dependencies, so it is loaded again after any change of ${cache === TAGS ? "a tag" : `cache "${cache}"`}.`

const UNWIDENED = `a value has over ${limits.dependencies} dependencies, and on this store each hit checks them all.`

const OVERRUN =
  "its values are returned but not stored, because more tags change or are being written during a load than the store can tell apart, or all tags are invalidated that often. Change fewer tags at a time, or speed up the lookup."

const unlessEndless = (millis: number) => (millis < Infinity ? Math.ceil(millis) : undefined)

/** How long to keep the stamps of something that lasts this long. */
export const stampMs = (millis: number): number => Math.ceil(Math.min(millis + HANDOFF_MS, MAX_STAMP_MS))

export interface Proof {
  readonly basis: Basis
  /** The mark after which the stamps were seen, or zero if the value is unproven. */
  readonly checked: number
  /** What a copy of the value must follow, and from when. */
  readonly names: ReadonlyArray<Pick<Stamps, "cache" | "keys">> | undefined
  readonly heardAt: number
  /** Why the value is unproven, if it is. */
  readonly cause?: UnstoredCause
}

export interface Evidence {
  /** All that the load relied on. Its own `tags` are complete. */
  readonly grounds: Grounds
  readonly tagged: boolean
  /** From before the lookup began. A value that is `set` has none, since it is taken on its caller's word. */
  readonly positions: Positions | undefined
  readonly heardAt: number
  /** The mark at which the load began. */
  readonly began?: number
  /** Whether the load ran because the store did not answer. */
  readonly storeDown?: boolean
  readonly ttlMs: number
}

export type Prove = (evidence: Evidence) => Effect.Effect<Proof>

const keysIn = (taken: Taken) => [...taken.tokens.keys()].filter((key) => key !== null)

export const makeProve = ({ namespaces, mark, warnOnce: warn }: StampParts, derivation: Derivation): Prove => {
  const logs = namespaces.tags.logs!

  const ask = (cache: string, keys: ReadonlyArray<string> | null, ttlMs: number | undefined) =>
    Effect.callback<Parameters<OnTokens>>((resume) => {
      const { take, read } = namespaces.find(cache)!.stamps
      const done: OnTokens = (...answer) => resume(Effect.succeed(answer))
      if (keys?.length === 0) done([], () => false)
      else if (ttlMs === undefined) read(keys, done)
      else take(keys, ttlMs, done)
    })

  /** The wide stamps come first. Any change that the keys' own stamps then fail to show is a later one, and deletes them. */
  const widen = Effect.fnUntraced(function* (dependencies: ReadonlyMap<string, Taken>, ttlMs: number) {
    const wide = new Map<string, string>()
    const largestFirst = [...dependencies].sort(([, a], [, b]) => b.tokens.size - a.tokens.size)
    let count = largestFirst.reduce((sum, [, taken]) => sum + taken.tokens.size, 0)
    for (const [cache, taken] of largestFirst) {
      if (count <= limits.dependencies && !taken.tokens.has(null)) continue
      const [[token]] = yield* ask(cache, null, ttlMs)
      if (count > limits.dependencies) warn(token === undefined ? UNWIDENED : widened(cache))
      if (token === undefined) continue
      wide.set(cache, token)
      count -= taken.tokens.size - 1
    }
    return wide
  })

  /** Gives the stamps to store for one namespace, unless one that was read has gone since. */
  const confirm = (cache: string, taken: Taken, wide: string | undefined, ttlMs: number) => {
    const keys = keysIn(taken)
    return Effect.map(ask(cache, keys, wide === undefined ? ttlMs : undefined), (answer): Stamps | StampCause => {
      const [tokens, isUnanswered] = answer
      const gone = keys.findIndex((key, index) => tokens[index] !== taken.tokens.get(key))
      if (gone >= 0) return isUnanswered(gone) ? "storeDown" : changeOf(cache, keys[gone])
      if (taken.tokens.has(null) && taken.tokens.get(null) !== wide) return changeOf(cache, null)
      const editions = taken.editions.size > 0 ? [...taken.editions] : undefined
      return {
        cache,
        ...(wide === undefined ? { keys, tokens: tokens as Array<string> } : { keys: null, tokens: [wide] }),
        editions,
      }
    })
  }

  /** The mark of the first overrun since a value was last proven. One `invalidateAll` overruns only the loads that are running. */
  let overrunAt = Infinity
  const heed = (unchanged: boolean, overrun: boolean | undefined, began: number) => {
    if (unchanged) overrunAt = Infinity
    else if (overrun && began > overrunAt) warn(OVERRUN)
    else if (overrun) overrunAt = Math.min(overrunAt, mark())
  }

  const changeSince = (keys: ReadonlyArray<string>, since: Positions, began: number) =>
    Effect.callback<StampCause | undefined>((resume) =>
      logs.areUnchanged(keys, since, (unchanged, overrun, changed) => {
        heed(unchanged, overrun, began)
        resume(Effect.succeed(unchanged ? undefined : changed === undefined ? "storeDown" : changeOf(TAGS, changed)))
      }),
    )

  /** A writer tells the log and then deletes the stamp. So a change that the log does not show yet will delete this one. */
  const stampTags = Effect.fnUntraced(function* (
    keys: Array<string>,
    since: Positions | undefined,
    ttlMs: number,
    began = 0,
  ) {
    const [tokens, isUnanswered] = yield* ask(TAGS, keys, ttlMs)
    const missing = tokens.indexOf(undefined)
    if (missing >= 0) return isUnanswered(missing) ? "storeDown" : changeOf(TAGS, keys[missing])
    const cause = since && (yield* changeSince(keys, since, began))
    return cause ?? { cache: TAGS, keys, tokens: tokens as Array<string> }
  })

  const areWithinLimits = (tags: ReadonlyArray<string>) => {
    if (tags.length > limits.tags) warn(`a value has over ${limits.tags} tags, so it is returned but not stored.`)
    else if (tags.some(isTooLong))
      warn(`a value has a tag of over ${MAX_TAG_BYTES} bytes, so it is returned but not stored.`)
    else return true
    return false
  }

  const adopt = (grounds: Grounds, other: OpenNamespace) =>
    Effect.map(derivation.sharesStore(other), (shares) => {
      if (shares) return grounds.adopt(namespaces.tags, other)
      grounds.proven = false
      if (shares === false) warn(OTHER_STORE)
    })

  return Effect.fnUntraced(function* ({ grounds, tagged, positions, heardAt, ...evidence }) {
    const tags = [...grounds.tags]
    if (!evidence.storeDown) yield* derivation.publish
    for (const other of Array.from(grounds.stamps.keys())) if (other !== namespaces.tags) yield* adopt(grounds, other)
    const dependencies = grounds.stamps.get(namespaces.tags) ?? new Map<string, Taken>()
    const unproven = (names: Proof["names"], cause: UnstoredCause): Proof => {
      const basis = { stamps: [], tagged: tagged || undefined, unproven: true }
      return { basis, checked: 0, names, heardAt, cause }
    }
    if (!areWithinLimits(tags)) return unproven(undefined, "tooLarge")
    if (!(yield* namespaces.open(dependencies.keys()))) return unproven(undefined, "storeDown")
    // Not all that it rests on is known, so no copy of it could follow that.
    if (!grounds.proven) return unproven(undefined, "untrackableDependency")

    const names = [
      { cache: TAGS, keys: tags },
      ...Array.from(dependencies, ([cache, taken]) => ({ cache, keys: taken.tokens.has(null) ? null : keysIn(taken) })),
    ]
    if (evidence.storeDown) return unproven(names, "storeDown")
    for (const [cache, { tokens }] of dependencies) {
      for (const [key, token] of tokens) if (token === undefined) return unproven(names, changeOf(cache, key))
    }

    for (const cache of dependencies.keys()) namespaces.find(cache)!.stamps.heard.begin()
    const ttlMs = stampMs(evidence.ttlMs)
    const since = heardNow()
    const checked = mark()
    const wide = yield* widen(dependencies, ttlMs)
    const answers = yield* Effect.all(
      [
        ...(tags.length > 0 ? [stampTags(tags, positions, ttlMs, evidence.began)] : []),
        ...Array.from(dependencies, ([cache, taken]) => confirm(cache, taken, wide.get(cache), ttlMs)),
      ],
      { concurrency: "unbounded" },
    )
    const cause = answers.find((answer) => typeof answer === "string")
    if (cause !== undefined) return unproven(names, cause)
    const stamps = answers.filter((answer) => typeof answer !== "string")
    const basis = {
      stamps,
      tagged: tagged || undefined,
      apart: grounds.apart || undefined,
      ttlMs: unlessEndless(grounds.ttlMs),
      deadline: unlessEndless(grounds.deadline),
    }
    return { basis, checked, names: stamps, heardAt: since }
  })
}
