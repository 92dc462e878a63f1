import { StoreError } from "@seawall/core"
import { Effect } from "effect"
import type { Primary } from "../client/primary.ts"
import { attempt, type Router, unbroken } from "../client/router.ts"
import { invoke } from "../client/script.ts"
import { MAX_KEYS, sendInWaves } from "../client/waves.ts"
import { ANNOUNCE_CLEARED, VOID_LEASES } from "../lua/protocol.ts"
import { type CacheNames, CONTROL_SUFFIX } from "./names.ts"

type Visit = (keys: ReadonlyArray<string>) => Promise<ReadonlyArray<unknown>>

/** A namespace's `clear`. */
export const makeClear = (router: Router, names: CacheNames): Effect.Effect<void, StoreError> => {
  const unlink: Visit = (keys) => router.call(keys[0]!, { name: "unlink", args: keys }).then(() => keys)
  const voidLeases: Visit = (keys) => router.call(keys[0]!, invoke(VOID_LEASES, keys, []))

  const scan = Effect.fnUntraced(function* (primary: Primary, pattern: string, send: Visit) {
    let cursor = "0"
    do {
      const args: Array<string> = [cursor, "MATCH", pattern, "COUNT", String(MAX_KEYS)]
      const [next, keys] = yield* attempt(() => router.callOn<[string, Array<string>]>(primary, { name: "scan", args }))
      const batch = { keyOf: (key: string) => key, sizeOf: (key: string) => key.length, send }
      const replies = yield* attempt(() => sendInWaves(router, keys, batch))
      const error = replies.find((reply) => reply instanceof StoreError)
      if (error !== undefined) return yield* error
      cursor = next
    } while (cursor !== "0")
  })

  const sweep = (pattern: string, visit: Visit) => {
    const round = Effect.suspend(() =>
      Effect.forEach(router.roster.all(), (primary) => scan(primary, pattern, visit), { concurrency: "unbounded" }),
    )
    if (!router.clustered) return round
    // A key that migrates during a round can slip between two primaries' cursors. It stands still during the other.
    const fresh = Effect.andThen(attempt(router.roster.refresh), round)
    return Effect.andThen(fresh, fresh)
  }

  const announce = () =>
    router.call(names.filter, invoke(ANNOUNCE_CLEARED, [names.filter], [...names.feed, names.base]))

  return unbroken(
    router,
    Effect.gen(function* () {
      // The draft goes first, or it could become the filter in between.
      for (const part of ["draft", "filter"]) yield* attempt(() => unlink([`${names.filter}:${part}`]))
      yield* sweep(`${names.base}*}${CONTROL_SUFFIX}`, voidLeases)
      yield* sweep(`${names.base}*}`, unlink)
      yield* attempt(announce)
    }),
  )
}
