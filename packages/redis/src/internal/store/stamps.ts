import { Options, Slot, type Store } from "@seawall/core"
import * as Arrays from "effect/Array"
import * as Effect from "effect/Effect"
import { isRefusal } from "../client/failures.ts"
import { tagOf } from "../client/hashSlots.ts"
import { attempt, type Router, toStoreError } from "../client/router.ts"
import { invoke } from "../client/script.ts"
import { MAX_KEYS, ofKeys, sendInWaves } from "../client/waves.ts"
import { WIDE_STAMP } from "../lua/protocol.ts"
import type { CacheNames } from "./names.ts"

/** The range of an entry that holds its stamp. */
const START = ["0", "63"]

/** A namespace's `readStamps` and `wideStamp`. With `bare`, its entries hold nothing but their stamps. */
export const makeStamps = (
  router: Router,
  names: CacheNames,
  bare: boolean,
): Pick<Store.Namespace, "readStamps" | "wideStamp"> => {
  const tokenIn = (text: string | null) => Slot.stampOf(text ?? "")

  // Plain commands cost Redis half of what a script does that makes the same ones.
  const readOne = (key: string) =>
    router
      .call<string>(key, { name: "getrange", args: [key, ...START], hurried: true })
      .then(tokenIn, (error) => (isRefusal(error, /^WRONGTYPE/) ? undefined : toStoreError(error)))

  const whole = ofKeys("command", async (keys) =>
    (await router.call<Array<string | null>>(keys[0]!, { name: "mget", args: keys, hurried: true })).map(tokenIn),
  )

  // The answers are small, so the waves need not wait for each other, and any number takes one round trip.
  const readStamps: Store.Namespace["read"] = (keys) =>
    attempt(async () => {
      const all = keys.map(names.entry)
      if (!bare) return Promise.all(all.map(readOne))
      return (await Promise.all(Arrays.chunksOf(all, MAX_KEYS).map((wave) => sendInWaves(router, wave, whole)))).flat()
    })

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
