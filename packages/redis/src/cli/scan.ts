import { StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
import { HASH_SLOTS } from "../internal/client/hashSlots.ts"
import type { Primary } from "../internal/client/primary.ts"
import { attempt, type Router, unbroken } from "../internal/client/router.ts"
import { MAX_KEYS } from "../internal/client/waves.ts"
import { digits } from "./format.ts"
import type { Terminal } from "./terminal.ts"

/** Gives `take` the names of all the keys that match, a batch at a time, until `hasEnough`. It fails rather than leave out a primary. */
export const scan = (
  router: Router,
  terminal: Terminal,
  pattern: string,
  take: (names: ReadonlyArray<string>) => Effect.Effect<unknown, StoreError>,
  hasEnough: () => boolean = () => false,
): Effect.Effect<void, StoreError> =>
  Effect.suspend(() => {
    const { roster } = router
    for (let hashSlot = 0; router.clustered && hashSlot < HASH_SLOTS; hashSlot++) {
      if (!roster.owner(hashSlot))
        return Effect.fail(new StoreError({ message: `no primary serves hash slot ${hashSlot}` }))
    }
    let steps = 0
    const walk = Effect.fnUntraced(function* (primary: Primary) {
      let cursor = "0"
      do {
        const call = { name: "scan", args: [cursor, "MATCH", pattern, "COUNT", String(MAX_KEYS)] }
        const [next, names] = yield* attempt(() => router.callOn<[string, Array<string>]>(primary, call))
        yield* take(names)
        cursor = next
        steps++
      } while (cursor !== "0" && !hasEnough())
    })
    const walks = Effect.forEach(roster.all(), walk, { concurrency: "unbounded", discard: true })
    return terminal.during(() => `Scanning: about ${digits(steps * MAX_KEYS)} keys so far`, unbroken(router, walks))
  })
