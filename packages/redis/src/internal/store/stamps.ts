import { Options, Slot, type Store } from "@seawall/core"
import * as Arrays from "effect/Array"
import * as Effect from "effect/Effect"
import { tagOf } from "../client/hashSlots.ts"
import { attempt, type Router } from "../client/router.ts"
import { type Call, invoke } from "../client/script.ts"
import { type Batch, MAX_KEYS, sendInWaves } from "../client/waves.ts"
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
  // Plain commands cost Redis half of what a script does that makes the same ones.
  const starts = (keys: ReadonlyArray<string>): Call => ({ name: "getrange", args: keys, each: START, hurried: true })
  const tokensIn = (texts: ReadonlyArray<string | null>) => texts.map((text) => Slot.stampOf(text ?? ""))
  const read = (keys: ReadonlyArray<string>) =>
    router.call<Array<string | null>>(keys[0]!, bare ? { name: "mget", args: keys, hurried: true } : starts(keys))

  const batch: Batch<string, string | undefined> = {
    kind: "command",
    keyOf: (key) => key,
    sizeOf: (key) => key.length,
    // The `ASKING` of a hash slot that is on the move counts for one command only.
    send: (keys) => read(router.clustered && !bare ? keys.slice(0, 1) : keys).then(tokensIn),
    sendTo: (primary, keys) => router.callOn<Array<string | null>>(primary, starts(keys)).then(tokensIn),
  }

  // The answers are small, so the waves need not wait for each other, and any number takes one round trip.
  const readStamps: Store.Namespace["read"] = (keys) =>
    attempt(() => {
      const all = keys.map(names.entry)
      if (all.length <= MAX_KEYS) return sendInWaves(router, all, batch)
      const waves = Arrays.chunksOf(all, MAX_KEYS).map((wave) => sendInWaves(router, wave, batch))
      return Promise.all(waves).then((answers) => answers.flat())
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
