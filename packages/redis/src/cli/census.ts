import { OpenStores, Slot, Store, type StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
import { attempt } from "../internal/client/router.ts"
import { invoke, script } from "../internal/client/script.ts"
import { allOf, ofKeys, sendInWaves } from "../internal/client/waves.ts"
import { baseOf, CONTROL_SUFFIX, cacheOfBase, keyOf, keyShapeName } from "../internal/store/names.ts"
import { tagOfKey } from "./keyState.ts"
import { scan } from "./scan.ts"
import type { Terminal } from "./terminal.ts"
import type { Visit } from "./visit.ts"

/** What one namespace holds. Bytes are those of the stored texts. */
export interface Tally {
  entries: number
  /** Of the entries. */
  bytes: number
  /** Keys that have a stamp and no entry. Among the tags, each is a tag in use. */
  stamps: number
  /** Keys with a lease, an intent or a hand-off. */
  busy: number
  filterBytes: number
}

/** The size and the start of each of KEYS, which is enough to see past a stamp. Another type of key has neither. */
const MEASURE = script(`#!lua flags=no-writes
local found = {}
for index, key in ipairs(KEYS) do
  local size = redis.pcall('STRLEN', key)
  if type(size) == 'table' and not string.find(size.err, 'WRONGTYPE', 1, true) then return size end
  found[index] = type(size) == 'number' and { size, redis.call('GETRANGE', key, 0, 79) } or { 0, '' }
end
return found
`)

const HAS_SLOT = /^\[(\{"stamp":"[\w-]+"\},\n)?\{"format":\d/

const measure = (router: Visit["router"], names: ReadonlyArray<string>) => {
  const send = (keys: ReadonlyArray<string>) =>
    router.call<Array<[number, string]>>(keys[0]!, invoke(MEASURE, keys, []))
  return attempt(() => sendInWaves(router, names, ofKeys("script", send)).then(allOf))
}

/** Those of a cache's Redis keys that hold a value, and not only a stamp or a lease. */
export const entriesAmong = (
  { router }: Visit,
  found: ReadonlyArray<string>,
): Effect.Effect<Array<string>, StoreError> => {
  const names = found.filter((name) => name.endsWith("}"))
  return Effect.map(measure(router, names), (measures) => names.filter((_, at) => HAS_SLOT.test(measures[at]![1])))
}

const add = (tally: Tally, suffix: string, bytes: number, start: string) => {
  if (suffix === CONTROL_SUFFIX) tally.busy++
  else if (suffix === ":filter" || suffix === ":draft") tally.filterBytes += bytes
  else if (suffix === "" && HAS_SLOT.test(start)) {
    tally.entries++
    tally.bytes += bytes
  } else if (suffix === "" && Slot.stampOf(start) !== undefined) tally.stamps++
}

/** Counts what each namespace holds, among the keys that start with `start`. A cache that is open and empty is there too. */
export const census: (
  redis: Visit,
  terminal: Terminal,
  start?: string,
) => Effect.Effect<ReadonlyMap<string, Tally>, StoreError> = Effect.fnUntraced(function* (
  { router, names },
  terminal,
  start = `${names.prefix}:`,
) {
  const tallies = new Map<string, Tally>()
  const tallyOf = (cache: string) => {
    if (!tallies.has(cache)) tallies.set(cache, { entries: 0, bytes: 0, stamps: 0, busy: 0, filterBytes: 0 })
    return tallies.get(cache)!
  }
  const shapes = baseOf(keyShapeName(names, ""))

  const take = Effect.fnUntraced(function* (found: ReadonlyArray<string>) {
    for (const name of found) if (name.startsWith(shapes)) tallyOf(keyOf(name, shapes))
    const ours = found.filter((name) => name.includes("}") && cacheOfBase(names, baseOf(name)) !== undefined)
    const measures = yield* measure(router, ours)
    ours.forEach((name, index) => {
      const [bytes, text] = measures[index]!
      const cache = cacheOfBase(names, baseOf(name))!
      const isReserved = cache === Store.TAGS && tagOfKey(keyOf(name, baseOf(name))) === undefined
      if (bytes > 0 && !isReserved) add(tallyOf(cache), name.slice(name.indexOf("}") + 1), bytes, text)
    })
  })
  yield* scan(router, terminal, `${start}*`, take)
  tallies.delete(OpenStores.NAMESPACE)
  return tallies
})
