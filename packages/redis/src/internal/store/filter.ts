import { Bloom, Options, type Store, StoreError } from "@seawall/core"
import { Array as Arrays, Effect } from "effect"
import { attempt, type Router, unbroken } from "../client/router.ts"
import { type Call, invoke } from "../client/script.ts"
import * as Lua from "../lua/filter.ts"
import { type CacheNames, escape } from "./names.ts"

/** Each key costs Redis one call for each hash, in up to two bitmaps. */
const KEYS_PER_CALL = 200
/** A bitmap travels in pieces of this many bytes. */
const PIECE_BYTES = 512 * 1024

type Begun = readonly ["Recent", ageMs: number] | readonly ["Busy"] | readonly ["Granted", now: number]
type Piece = readonly [fill: Buffer, bits: number, hashes: number, bytes: Buffer]

const millis = (ms: number): string => (ms === Infinity ? "" : String(Options.wholeMillis(ms)))

/** A namespace's `filter`. */
export const makeFilter = (router: Router, names: CacheNames): Store.Filter => {
  const filter = `${names.filter}:filter`
  const draft = `${names.filter}:draft`
  const holds = `${names.filter}:holds`
  const run = <Reply>(call: Call) => attempt(() => router.call<Reply>(filter, call))
  const succeeds = (call: Call) => Effect.map(run<number>(call), (reply) => reply === 1)
  const inCalls = (keys: ReadonlyArray<Bloom.Fingerprint>) =>
    Arrays.chunksOf(keys, KEYS_PER_CALL).map((some) => JSON.stringify(some))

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

  const piece = (offset: number) =>
    run<Piece | null>({ ...invoke(Lua.DOWNLOAD, [filter], [String(offset), String(PIECE_BYTES)]), binary: true })

  return {
    renewFill,
    abandonFill: (token) => Effect.asVoid(renewFill(token, 0)),

    test: Effect.fnUntraced(function* (keys) {
      const answers: Array<boolean> = []
      for (const json of keys.length === 0 ? ["[]"] : inCalls(keys)) {
        const bits = yield* run<Array<number> | null>(invoke(Lua.TEST, [filter], [json]))
        if (bits === null) return undefined
        for (const bit of bits) answers.push(bit === 1)
      }
      return answers
    }),

    add: (keys, holdMs) =>
      Effect.forEach(inCalls(keys), (json) => run(invoke(Lua.ADD, [filter, draft, holds], [json, millis(holdMs)])), {
        discard: true,
      }),

    beginFill: Effect.fnUntraced(function* ({ token, bits, hashes, leaseMs, maxAgeMs }) {
      const args = [escape(token), String(bits), String(hashes), millis(leaseMs), millis(maxAgeMs)]
      const reply = yield* run<Begun>(invoke(Lua.BEGIN_FILL, [filter, draft], args))
      if (reply[0] === "Recent") return { _tag: "Recent", ageMs: reply[1] }
      if (reply[0] === "Busy") return { _tag: "Busy" }
      return { _tag: "Granted", held: yield* unbroken(router, heldAt(reply[1])) }
    }),

    finishFill: (token, bytes, ttlMs) =>
      Effect.gen(function* () {
        const owner = escape(token)
        const losses = router.roster.losses()
        for (let offset = 0; offset < bytes.length; offset += PIECE_BYTES) {
          const part = Buffer.from(bytes.subarray(offset, offset + PIECE_BYTES))
          const keys = [draft, `${draft}:a`, `${draft}:b`]
          if (!(yield* succeeds(invoke(Lua.MERGE, keys, [owner, String(offset), part])))) return false
        }
        // A replica that took over may have the draft without every piece, and would then reject keys that exist.
        if (router.roster.losses() !== losses) {
          return yield* new StoreError({ message: "a connection to Redis was lost during the filter's upload" })
        }
        const args = [...names.feed, names.base, owner, millis(ttlMs)]
        return yield* succeeds(invoke(Lua.FINISH_FILL, [filter, draft], args))
      }),

    download: Effect.gen(function* () {
      let copy: { readonly fill: Buffer; readonly bitmap: Bloom.Bitmap } | undefined
      let offset = 0
      while (copy === undefined || offset < copy.bitmap.bytes.length) {
        const reply = yield* piece(offset)
        if (reply === null) return undefined
        const [fill, bits, hashes, bytes] = reply
        copy ??= { fill, bitmap: Bloom.empty({ bits, hashes }) }
        if (fill.equals(copy.fill)) {
          copy.bitmap.bytes.set(bytes, offset)
          offset += PIECE_BYTES
        } else {
          // A refill has replaced the filter, and pieces of two do not make one.
          copy = undefined
          offset = 0
        }
      }
      return copy.bitmap
    }),
  }
}
