import { Bloom, Options, type Store, StoreError } from "@seawall/core"
import * as Arrays from "effect/Array"
import * as Effect from "effect/Effect"
import { attempt, type Router, unbroken } from "../client/router.ts"
import { type Call, invoke } from "../client/script.ts"
import * as Lua from "../lua/filter.ts"
import { type CacheNames, escape } from "./names.ts"
import type { Recovery } from "./recovery.ts"
import type { Witnesses } from "./witnesses.ts"

/** Each key costs Redis one call for each hash, in up to two bitmaps. */
export const KEYS_PER_CALL = 200
/** A bitmap travels in pieces of this many bytes. */
const PIECE_BYTES = 512 * 1024

type Begun =
  readonly ["Recent", ageMs: number, fill: string] | readonly ["Busy"] | readonly ["Granted", now: number, fill: string]
type Piece = readonly [version: Buffer, bits: number, hashes: number, bytes: Buffer, fill: Buffer]

const millis = (ms: number): string => (ms === Infinity ? "" : String(Options.wholeMillis(ms)))

const inCalls = (keys: ReadonlyArray<Bloom.Fingerprint>) =>
  Arrays.chunksOf(keys, KEYS_PER_CALL).map((some) => JSON.stringify(some))

/** The calls that add keys to a cache's filter and draft, and hold them. */
export const addCalls = (names: CacheNames, keys: ReadonlyArray<Bloom.Fingerprint>, holdMs: number): Array<Call> =>
  inCalls(keys).map((json) => ({ ...invoke(Lua.ADD, names.filterKeys, [json, millis(holdMs)]), changes: true }))

/** A namespace's `filter`. */
export const makeFilter = (
  router: Router,
  names: CacheNames,
  recovery: Recovery,
  witnesses: Witnesses,
): Store.Filter => {
  const [filter, draft, holds] = names.filterKeys
  const run = <Reply>(call: Call) => attempt(() => router.call<Reply>(filter, call))
  const succeeds = (call: Call) => Effect.map(run<number>(call), (reply) => reply === 1)
  const isWhole = (fill: string) => attempt(() => witnesses.confirm(fill))

  /** Runs a call whose answer means nothing while the filter may be one from before a loss. */
  const ask = <Reply>(call: Call) =>
    attempt(() =>
      recovery.doubtsFilters(router.ownerOf(filter))
        ? Promise.reject(new StoreError({ message: "its filters are being dropped after a restart or a failover" }))
        : router.call<Reply>(filter, call),
    )

  // The draft is there by now, so a key that is held during this walk reaches it without being listed.
  const heldAt = Effect.fnUntraced(function* (now: number) {
    const held = new Map<string, Bloom.Fingerprint>()
    let cursor = "0"
    do {
      const args: Array<string> = [holds, cursor, "COUNT", "200"]
      const [next, page] = yield* run<[string, Array<string>]>({ name: "zscan", args })
      for (const [batch, until] of Arrays.chunksOf(page, 2)) {
        if (Number(until) <= now) continue
        for (const key of JSON.parse(batch) as Array<Bloom.Fingerprint>) held.set(key.join(), key)
      }
      cursor = next
    } while (cursor !== "0")
    return [...held.values()]
  })

  const renewFill = (token: string, leaseMs: number) =>
    succeeds(invoke(Lua.RENEW_FILL, [draft], [escape(token), millis(leaseMs)]))

  const upload = Effect.fnUntraced(function* (token: string, bytes: Uint8Array) {
    for (let offset = 0; offset < bytes.length; offset += PIECE_BYTES) {
      const args = [escape(token), String(offset), Buffer.from(bytes.subarray(offset, offset + PIECE_BYTES))]
      if (!(yield* succeeds(invoke(Lua.MERGE, [draft, `${draft}:a`, `${draft}:b`], args)))) return false
    }
    return true
  })

  const piece = (offset: number) =>
    ask<Piece | null>({ ...invoke(Lua.DOWNLOAD, [filter], [String(offset), String(PIECE_BYTES)]), binary: true })

  return {
    renewFill,
    abandonFill: (token) => Effect.asVoid(renewFill(token, 0)),

    test: Effect.fnUntraced(function* (keys) {
      const answers: Array<boolean> = []
      for (const json of keys.length === 0 ? ["[]"] : inCalls(keys)) {
        const reply = yield* ask<Array<number | string> | null>(invoke(Lua.TEST, [filter], [json], true))
        if (reply === null) return undefined
        const fill = reply.pop() as string
        if (router.clustered && reply.includes(0) && !(yield* isWhole(fill))) return undefined
        for (const bit of reply) answers.push(bit === 1)
      }
      return answers
    }),

    add: (keys, holdMs) =>
      Effect.catch(Effect.forEach(addCalls(names, keys, holdMs), run, { discard: true }), (error) =>
        attempt(() => witnesses.excuse(error, holdMs)),
      ),

    addsWithChanges: () => router.spans.script,

    beginFill: Effect.fnUntraced(function* ({ token, bits, hashes, leaseMs, maxAgeMs }) {
      const args = [escape(token), String(bits), String(hashes), millis(leaseMs), millis(maxAgeMs), names.feed[1]]
      const begin = ask<Begun>(invoke(Lua.BEGIN_FILL, [filter, draft], args))
      let reply = yield* begin
      if (reply[0] === "Recent" && !(yield* isWhole(reply[2]))) reply = yield* begin
      if (reply[0] === "Recent") return { _tag: "Recent", ageMs: reply[1] }
      if (reply[0] === "Busy") return { _tag: "Busy" }
      const [, now, fill] = reply
      if (!(yield* attempt(() => witnesses.attest(fill))))
        return yield* Effect.as(renewFill(token, 0), { _tag: "Busy" as const })
      return { _tag: "Granted", held: yield* unbroken(router, heldAt(now)) }
    }),

    finishFill: Effect.fnUntraced(function* (token, bytes, ttlMs) {
      // A replica that took over may have the draft without every piece, and would then reject keys that exist.
      if (!(yield* unbroken(router, upload(token, bytes)))) return false
      const args = [...names.feed, names.base, escape(token), millis(ttlMs)]
      return (yield* ask<number>(invoke(Lua.FINISH_FILL, [filter, draft], args))) === 1
    }),

    download: Effect.gen(function* () {
      const first = yield* piece(0)
      if (first === null) return undefined
      const [version, bits, hashes, , fill] = first
      const bitmap = Bloom.empty({ bits, hashes })
      for (let offset = 0; offset < bitmap.bytes.length; offset += PIECE_BYTES) {
        const reply = offset === 0 ? first : yield* piece(offset)
        // A refill has replaced the filter, and pieces of two do not make one. Its announcement starts the next download.
        if (!reply?.[0].equals(version)) return undefined
        bitmap.bytes.set(reply[3], offset)
      }
      return (yield* isWhole(fill.toString())) ? bitmap : undefined
    }),
  }
}
