import { Options, Slot, type Store, type StoreError } from "@seawall/core"
import * as Arrays from "effect/Array"
import * as Effect from "effect/Effect"
import { ifRefused } from "../client/failures.ts"
import { tagOf } from "../client/hashSlots.ts"
import { attempt, type Router } from "../client/router.ts"
import { invoke } from "../client/script.ts"
import { MAX_KEYS, ofKeys, sendInWaves } from "../client/waves.ts"
import { READ_STAMPS, WIDE_STAMP } from "../lua/protocol.ts"
import type { Entries } from "./entries.ts"
import type { Mgets } from "./mgets.ts"
import type { CacheNames } from "./names.ts"

/** The range of an entry that holds its stamp. */
const START = ["0", "63"]

/** A namespace's `readStamps` and `wideStamp`. With `bare`, its entries hold nothing but their stamps. */
export const makeStamps = (
  router: Router,
  mgets: Mgets,
  names: CacheNames,
  bare: boolean,
  entries?: Entries,
): Pick<Store.Namespace, "readStamps" | "wideStamp"> => {
  const tokenIn = (text: string | null | undefined | StoreError) =>
    typeof text === "string" ? Slot.stampOf(text) : (text ?? undefined)

  const readBare: Store.Namespace["read"] = (keys) =>
    Effect.callback((resume) =>
      mgets.soon(keys.map(names.entry), (texts) => resume(Effect.succeed(texts.map(tokenIn)))),
    )

  // A command costs this process several times what a key costs a script. But one key alone needs no script.
  const starts = ofKeys("script", async (keys) => {
    const key = keys[0]!
    if (keys.length > 1) {
      const tokens = await router.call<string>(key, invoke(READ_STAMPS, keys, [], true))
      return tokens.split(" ").map((token) => token || undefined)
    }
    const start = router.call<string>(key, { name: "getrange", args: [key, ...START], hurried: true })
    return [tokenIn(await start.catch(ifRefused(/^WRONGTYPE/, null)))]
  })

  // The answers are small, so the waves need not wait for each other, and any number takes one round trip.
  const readStarts: Store.Namespace["read"] = (keys) =>
    attempt(async () => {
      const all = keys.map(names.entry)
      if (all.length <= MAX_KEYS) return sendInWaves(router, all, starts)
      return (await Promise.all(Arrays.chunksOf(all, MAX_KEYS).map((wave) => sendInWaves(router, wave, starts)))).flat()
    })

  const readStamps: Store.Namespace["read"] = (keys) => {
    if (bare) return readBare(keys)
    if (keys.length > MAX_KEYS || !entries?.areSmall()) return readStarts(keys)
    return Effect.map(entries.read(keys), (texts) => texts.map(tokenIn))
  }

  const keys = [names.wideStamp, ...[0, 1].map((hashSlot) => `${names.base}${tagOf(hashSlot)}}:stamp`)]
  const wideStamp: Store.Namespace["wideStamp"] = (make) =>
    Effect.suspend(() => {
      if (!router.spans.script) return Effect.undefined
      const args = make === undefined ? [] : [make.token, String(Options.wholeMillis(make.ttlMs))]
      return attempt(
        async () => (await router.call<string | null>(keys[0]!, invoke(WIDE_STAMP, keys, args, true))) ?? undefined,
      )
    })

  return { readStamps, wideStamp }
}
