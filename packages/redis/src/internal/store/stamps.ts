import { Options, Slot, type Store } from "@seawall/core"
import * as Arrays from "effect/Array"
import * as Effect from "effect/Effect"
import { tagOf } from "../client/hashSlots.ts"
import { attempt, type Router } from "../client/router.ts"
import { invoke } from "../client/script.ts"
import { type Batch, MAX_KEYS, sendInWaves } from "../client/waves.ts"
import { READ_STARTS, WIDE_STAMP } from "../lua/protocol.ts"
import type { CacheNames } from "./names.ts"

/** A namespace's `readStamps` and `wideStamp`. With `bare`, its entries hold nothing but their stamps. */
export const makeStamps = (
  router: Router,
  names: CacheNames,
  bare: boolean,
): Pick<Store.Namespace, "readStamps" | "wideStamp"> => {
  const batch: Batch<string, string | undefined> = {
    kind: bare ? "command" : "script",
    keyOf: (key) => key,
    sizeOf: (key) => key.length,
    send: async (keys) => {
      const call = bare ? { name: "mget", args: keys, hurried: true } : invoke(READ_STARTS, keys, [], true)
      const texts = await router.call<Array<unknown>>(keys[0]!, call)
      return texts.map((text) => (typeof text === "string" ? Slot.stampOf(text) : undefined))
    },
  }

  // The answers are small, so the waves need not wait for each other, and any number takes one round trip.
  const readStamps: Store.Namespace["read"] = (keys) =>
    attempt(async () => {
      if (keys.length <= MAX_KEYS) return sendInWaves(router, keys.map(names.entry), batch)
      const waves = Arrays.chunksOf(keys.map(names.entry), MAX_KEYS)
      return (await Promise.all(waves.map((wave) => sendInWaves(router, wave, batch)))).flat()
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

  return { readStamps, wideStamp: router.clustered ? undefined : wideStamp }
}
