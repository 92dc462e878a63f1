import { type CacheError, CacheStore, CacheWriter, Store, type StoreError, Tags } from "@seawall/core"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { unbroken } from "../../internal/client/router.ts"
import { cacheNames } from "../../internal/store/names.ts"
import type { Commands } from "../arguments.ts"
import { census } from "../census.ts"
import { count, label, span } from "../format.ts"
import { keyStateOf } from "../keyState.ts"
import { bareReadings } from "../keys/readings.ts"
import { eitherOf, hasEntry, locate } from "../locate.ts"
import { misuse, type Outcome, Problem } from "../Problem.ts"
import type { Terminal } from "../terminal.ts"
import { checkCache, checkPrefix, explainMiss } from "../typos.ts"
import type { Visit } from "../visit.ts"

type Command = Commands["invalidate"]

const unconfirmed = (why: string) =>
  new Problem({
    kind: "unavailable",
    message: `Redis did not confirm the invalidation (${why}). Run the command again.`,
  })

/** A writer promises to replay what has failed, which a process that is about to end cannot. So only its cause is kept. */
const toProblem = ({ reason }: CacheError) =>
  reason._tag === "StoreUnavailable"
    ? unconfirmed(/\((.*)\)/s.exec(reason.detail)?.[1] ?? reason.detail)
    : misuse(reason.detail)

/** A visitor cannot tell whether a server that it has lost came back with the change, so any loss is a failure. */
const confirmed = (
  { router, store }: Visit,
  writer: Effect.Effect<Tags.TagWriter, never, CacheStore | Scope.Scope>,
  keys: ReadonlyArray<string> | "all",
) =>
  unbroken(
    router,
    writer.pipe(
      Effect.flatMap((it) => (keys === "all" ? it.invalidateAll : it.invalidateMany(keys))),
      Effect.result,
      Effect.scoped,
      Effect.provideService(CacheStore, store),
    ),
  ).pipe(
    Effect.mapError(({ message }) => unconfirmed(message)),
    Effect.flatMap((result) => Effect.mapError(Effect.fromResult(result), toProblem)),
  )

const holding = (holdMs: number) => (holdMs > 0 ? [`Nothing is stored for that for ${span(holdMs)}.`] : [])

const invalidateKey = Effect.fnUntraced(function* (
  redis: Visit,
  terminal: Terminal,
  { exact, holdMs }: Command,
  cache: string,
  key: string,
) {
  const { states, explain } = yield* locate(redis, terminal, { cache, key, exact })
  const texts = states.map(({ key }) => key)
  // This comes first, as a hold would pass for a trace of the cache. Another shard's outage must not stop the change.
  const isKnown = yield* Effect.orElseSucceed(explain, () => true)
  // A writer of strings takes each key for its own text, whatever Schema that text came from.
  yield* confirmed(redis, CacheWriter.make({ name: cache, holdFor: holdMs }), texts)

  const had = states.filter(hasEntry).map(({ key }) => key)
  const others = texts.filter((text) => !had.includes(text))
  const keys = texts.map((key) => ({ key, found: had.includes(key) }))
  terminal.result({ invalidated: "key", cache, found: had.length > 0, keys, holdMs }, () => [
    ...had.map((key) => `Invalidated ${label(cache)} ${label(key)}`),
    ...(had.length === 0
      ? [
          `No such entry: ${label(cache)} ${eitherOf(texts)}`,
          "It was invalidated all the same, for any load in flight or local copy.",
        ]
      : others.length > 0
        ? [`The key could also mean ${eitherOf(others)}, which had no entry and was invalidated too.`]
        : []),
    ...holding(holdMs),
  ])
  return isKnown
})

const invalidateCache = Effect.fnUntraced(function* (
  redis: Visit,
  terminal: Terminal,
  { holdMs }: Command,
  cache: string,
) {
  const tally = (yield* census(redis, terminal, cacheNames(redis.names, redis.topology.mode, cache).base)).get(cache)
  const isKnown = tally !== undefined || (yield* checkCache(redis, terminal, cache))
  const writer = CacheWriter.make({ name: cache, holdFor: holdMs })
  const status = `Invalidating ${label(cache)}${holdMs > 0 ? `, now and again after ${span(holdMs)}` : ""}`
  yield* terminal.during(() => status, confirmed(redis, writer, "all"))

  const entries = tally?.entries ?? 0
  terminal.result({ invalidated: "cache", cache, found: entries > 0, entries, holdMs }, () => [
    `Invalidated all of ${label(cache)}, which had ${entries > 0 ? count(entries, "entry", "entries") : "no entries"}.`,
  ])
  return isKnown
})

const invalidateTags = Effect.fnUntraced(function* (
  redis: Visit,
  terminal: Terminal,
  { exact, holdMs }: Command,
  typed: ReadonlyArray<string>,
) {
  const texts = [...new Set(exact ? typed : typed.flatMap(bareReadings))]
  const isInUse = (tag: string) =>
    Effect.map(keyStateOf(redis, Store.TAGS, Store.tagKey(tag)), ({ stamped }) => stamped)
  const tags = yield* Effect.forEach(texts, (tag) => Effect.map(isInUse(tag), (found) => ({ tag, found })))
  for (const { tag, found } of tags) if (!found) yield* explainMiss(terminal, "tag", tag, isInUse)
  yield* confirmed(redis, Tags.make({ holdFor: holdMs }), texts)

  terminal.result({ invalidated: "tags", found: tags.some(({ found }) => found), tags, holdMs }, () => [
    ...tags.map(({ tag, found }) =>
      found
        ? `Invalidated the tag ${label(tag)}`
        : `No valid entry has the tag ${label(tag)}. It was invalidated all the same, for any load in flight.`,
    ),
    ...holding(holdMs),
  ])
  return true
})

/** `seawall invalidate`. It goes through the same writers as an application does. */
export const invalidate: (
  redis: Visit,
  terminal: Terminal,
  command: Command,
) => Effect.Effect<Outcome, Problem | StoreError> = Effect.fnUntraced(function* (redis, terminal, command) {
  const { subject } = command
  yield* checkPrefix(redis, terminal)
  const isKnown = yield* subject.kind === "key"
    ? invalidateKey(redis, terminal, command, subject.cache, subject.key)
    : subject.kind === "cache"
      ? invalidateCache(redis, terminal, command, subject.cache)
      : invalidateTags(redis, terminal, command, subject.tags)
  return isKnown ? ("done" as const) : ("notFound" as const)
})
