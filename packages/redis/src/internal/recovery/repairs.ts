import { Bloom, type Protocol } from "@seawall/core"
import * as Arrays from "effect/Array"
import type { Connection } from "../client/connection.ts"
import { ifRefused, Refusal } from "../client/failures.ts"
import { type Call, invoke, sendCall } from "../client/script.ts"
import type { Mode } from "../client/serverKind.ts"
import { allOf, type Batch, MAX_KEYS, ofKeys, sendInWaves } from "../client/waves.ts"
import { DROP_OURS } from "../lua/incarnation.ts"
import { ANNOUNCE_CLEARED, VOID_LEASES } from "../lua/protocol.ts"
import { addCalls } from "../store/filter.ts"
import { baseOf, type CacheNames, CONTROL_SUFFIX, keyOf, namesOfBase, type StoreNames } from "../store/names.ts"
import { encodeOperations, type RawReply } from "../store/operations.ts"
import type { Anchor } from "./anchor.ts"
import type { Task } from "./incarnation.ts"

export type Sweep = Exclude<Task["stage"], "doubted">

/** What a process does to a server that has lost changes, over a connection that its caches do not use yet. */
export interface Repairs {
  /** Invalidates the entries and clears the caches that a journal names, where they are here. Gives how many. */
  readonly replay: (names: ReadonlyArray<string>) => Promise<number>
  /** Adds the keys of these entries to their filters, where those are here. */
  readonly addToFilters: (names: ReadonlyArray<string>) => Promise<void>
  /** Takes one step of a sweep over all the store's caches. It is over when the cursor is "0" again. */
  readonly sweep: (stage: Sweep, cursor: string) => Promise<{ readonly cursor: string; readonly removed: number }>
  /** Tells the processes that have kept copies of what the sweeps have deleted. */
  readonly announceSwept: () => Promise<void>
}

/** The holds of a filter are left, as they only ever add to it. */
const swept: Record<Sweep, RegExp> = {
  filters: /\}:(filter|draft|witness)$/,
  leases: new RegExp(`\\}${CONTROL_SUFFIX}$`),
  entries: /\}(:filter|:draft|:witness|:stamp)?$/,
}
const globs: Record<Sweep, string> = { filters: "*}:[fdw]*", leases: `*}${CONTROL_SUFFIX}`, entries: "*" }

export const makeRepairs = (connection: Connection, store: StoreNames, mode: Mode, anchor: Anchor): Repairs => {
  const spans = { script: mode !== "cluster", command: mode !== "cluster" }
  const sweptBases = new Set<string>()
  const cacheOf = (name: string) => namesOfBase(store, mode, baseOf(name))

  const mayBeOurs = (name: string) => cacheOf(name) !== undefined && (mode === "cluster" || !name.endsWith(":witness"))

  /** Keys that have moved to another primary are that one's concern. */
  const send = <Reply>(call: Call, ifMoved: Reply) =>
    sendCall<Reply>(connection.send, call).catch(ifRefused(/^(MOVED|ASK) /, ifMoved))

  const forAll = (keys: ReadonlyArray<string>, send: Batch<string, unknown>["send"]) =>
    sendInWaves({ spans }, keys, ofKeys("script", send)).then(allOf)

  const invalidate = (cache: CacheNames, entries: ReadonlyArray<string>) =>
    forAll(entries, async (some) => {
      const operations = some.map(
        (entry): Protocol.Operation => ({ _tag: "Invalidate", key: keyOf(entry, cache.base), intent: undefined }),
      )
      const replies = await send<Array<RawReply>>(
        encodeOperations(cache, operations, spans.script),
        Array(some.length).fill(1),
      )
      return replies.map((raw) => (typeof raw === "number" ? raw : new Refusal(connection.label, raw[1] as string)))
    })

  const step = async (stage: Sweep, start: string, cursor: string) => {
    const args = [cursor, "MATCH", start + globs[stage], "COUNT", String(MAX_KEYS)]
    const [next, found] = await connection.send<[string, Array<string>]>({ name: "scan", args })
    const keys = found.filter((key) => swept[stage].test(key) && mayBeOurs(key))
    if (stage === "leases") {
      await forAll(keys, (some) => send(invoke(VOID_LEASES, some, ["hand-offs"]), some))
      return { cursor: next, removed: 0 }
    }
    const replies = await forAll(keys, (some) => send(invoke(DROP_OURS, some, []), some))
    const dropped = keys.filter((_, index) => replies[index] === 1)
    if (stage === "entries") for (const key of dropped) sweptBases.add(baseOf(key))
    return { cursor: next, removed: dropped.length }
  }

  const announceSwept = async () => {
    for (const base of sweptBases) {
      await send(invoke(ANNOUNCE_CLEARED, [anchor.record!], [store.channel, mode, base]), undefined)
    }
    sweptBases.clear()
  }

  const clear = async (base: string) => {
    for (const stage of ["leases", "entries"] as const) {
      let cursor = "0"
      do cursor = (await step(stage, base, cursor)).cursor
      while (cursor !== "0")
    }
    await announceSwept()
  }

  const byCache = (names: ReadonlyArray<string>) =>
    Object.entries(Arrays.groupBy(new Set(names), baseOf)).flatMap(([base, names]) => {
      const cache = cacheOf(base)
      const entries = names.filter((name) => name !== base)
      return cache === undefined ? [] : [{ cache, entries, cleared: entries.length < names.length }]
    })

  return {
    announceSwept,
    sweep: (stage, cursor) => step(stage, `${store.prefix}:`, cursor),
    replay: async (names) => {
      let count = 0
      for (const { cache, entries, cleared } of byCache(names)) {
        const here = entries.filter(anchor.serves)
        await (cleared ? clear(cache.base) : invalidate(cache, here))
        count += here.length + Number(cleared)
      }
      return count
    },
    addToFilters: async (names) => {
      for (const { cache, entries } of byCache(names)) {
        if (!anchor.serves(cache.filter)) continue
        const keys = entries.map((entry) => Bloom.fingerprint(keyOf(entry, cache.base)))
        for (const call of addCalls(cache, keys, 0)) await send(call, undefined)
      }
    },
  }
}
