/**
 * A mistyped prefix, cache, key or tag looks like one that is empty. These tell the two apart, and name what does exist.
 *
 * @module
 */
import { Store, type StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
import { unescape } from "../internal/store/names.ts"
import { census } from "./census.ts"
import { misuse, type Problem } from "./Problem.ts"
import { scan } from "./scan.ts"
import type { Terminal } from "./terminal.ts"
import type { Visit } from "./visit.ts"

const MAX_NAMED = 20

const named = (names: Iterable<string>): string => {
  const all = [...names].sort().map((name) => JSON.stringify(name))
  return all.slice(0, MAX_NAMED).join(", ") + (all.length > MAX_NAMED ? ` and ${all.length - MAX_NAMED} more` : "")
}

/** The other texts that look the same, as "é" is one character or two. */
const twinsOf = (text: string) => ["NFC", "NFD"].map((form) => text.normalize(form)).filter((twin) => twin !== text)

const composedOtherwise = (what: string, twin: string) =>
  `There is a ${what} that looks the same, with its accents composed another way (Unicode ${twin === twin.normalize("NFC") ? "NFC" : "NFD"}). Copy it from here: ${twin}`

/** Fails if nothing of Seawall's is under the prefix. Where an application has left its record, that costs no call. */
export const checkPrefix: (redis: Visit, terminal: Terminal) => Effect.Effect<void, Problem | StoreError> =
  Effect.fnUntraced(function* (redis, terminal) {
    if (redis.hasRecord || (yield* census(redis, terminal)).size > 0) return
    const prefixes = new Set<string>()
    const take = (names: ReadonlyArray<string>) => {
      for (const name of names) {
        const prefix = /^([^%{]*(?:%[\dA-Fu][^%{]*)*):%(?:server$|(?:server|shape):\{)/.exec(name)?.[1]
        if (prefix !== undefined) prefixes.add(prefix)
      }
    }
    yield* scan(redis.router, terminal, "*:%s*", (names) => Effect.sync(() => take(names)))
    // On Cluster, a record can lie outside the hash slot where it was looked for.
    if (prefixes.has(redis.names.prefix)) return
    const where = `the prefix ${JSON.stringify(unescape(redis.names.prefix))} in db ${redis.topology.db ?? 0}`
    const remedy =
      prefixes.size > 0
        ? `Give --prefix one of those in use there: ${named([...prefixes].map(unescape))}.`
        : "No other prefix is in use there, so check the server and --db."
    return yield* misuse(`Seawall has nothing under ${where}. ${remedy}`)
  })

/** Whether Redis has any trace of a cache. If not, it says so, with the names of the others. */
export const checkCache: (redis: Visit, terminal: Terminal, cache: string) => Effect.Effect<boolean, StoreError> =
  Effect.fnUntraced(function* (redis, terminal, cache) {
    const caches = [...(yield* census(redis, terminal)).keys()].filter((name) => name !== Store.TAGS)
    if (caches.includes(cache)) return true
    const others = caches.length > 0 ? `The caches are ${named(caches)}.` : "Nor has it of any other under this prefix."
    terminal.note(`Redis has no trace of a cache named ${JSON.stringify(cache)}. ${others}`)
    for (const twin of twinsOf(cache)) if (caches.includes(twin)) terminal.note(composedOtherwise("cache", twin))
    return false
  })

/** Says why a key or a tag that found nothing may not be the one that was meant. `isThere` looks for another text. */
export const explainMiss = (
  terminal: Terminal,
  what: "key" | "tag",
  text: string,
  isThere: (text: string) => Effect.Effect<boolean, StoreError>,
): Effect.Effect<void> =>
  Effect.gen(function* () {
    const several = what === "tag" ? "Repeat --tag for several." : "Run the command once for each key."
    const all = what === "tag" ? "Give the entries a tag in common." : "Use --tag, or invalidate --all."
    if (/^[^"[{(]*,/.test(text)) terminal.note(`A comma is part of a ${what}, and makes no list. ${several}`)
    if (/[*?]/.test(text)) terminal.note(`A ${what} is no pattern: * and ? stand for themselves. ${all}`)
    for (const twin of twinsOf(text)) if (yield* isThere(twin)) terminal.note(composedOtherwise(what, twin))
  }).pipe(Effect.ignore)
