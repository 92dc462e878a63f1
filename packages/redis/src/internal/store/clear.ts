import { StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import { formatAddress } from "../client/access.ts"
import type { Primary } from "../client/primary.ts"
import { attempt, type Router } from "../client/router.ts"
import { type Call, invoke } from "../client/script.ts"
import { allOf, type Batch, MAX_KEYS, ofKeys, sendInWaves } from "../client/waves.ts"
import { ANNOUNCE_CLEARED, VOID_LEASES } from "../lua/protocol.ts"
import { type CacheNames, CONTROL_SUFFIX } from "./names.ts"
import type { Recovery } from "./recovery.ts"

interface Pass extends Batch<string, unknown> {
  readonly pattern: string
}

/** How long one step waits for a connection to come back. */
const PATIENCE = Schedule.upTo(Schedule.spaced(50), { duration: 1_000 })

/** A namespace's `clear`. It goes on through short outages, since a cursor holds for as long as its server's incarnation. */
export const makeClear = (router: Router, names: CacheNames, recovery: Recovery): Effect.Effect<void, StoreError> => {
  const { roster } = router
  const send = <Reply>(key: string, call: Call) => router.call<Reply>(key, { ...call, changes: true })
  const leases: Pass = {
    pattern: `${names.base}*}${CONTROL_SUFFIX}`,
    ...ofKeys("script", (keys) => send(keys[0]!, invoke(VOID_LEASES, keys, []))),
  }
  const entries: Pass = {
    pattern: `${names.base}*}`,
    ...ofKeys("command", (keys) => send(keys[0]!, { name: "unlink", args: keys }).then(() => keys)),
  }
  // A key that migrates during a pass can slip between two primaries' cursors. It stands still during the other.
  const passes = router.clustered ? [leases, leases, entries, entries] : [leases, entries]

  const idOf = (primary: Primary) => recovery.of(primary)?.incarnationId ?? formatAddress(primary.address)
  const interrupted = (why: string) => new StoreError({ message: why, transient: true })

  /** Fails unless every primary is in reach, as only then is its incarnation known. */
  const servers = Effect.suspend(() => {
    const primaries = roster.all()
    return primaries.length > 0 && primaries.every(({ forChanges }) => forChanges !== undefined)
      ? Effect.succeed(primaries.map(idOf).sort().join())
      : Effect.fail(interrupted(roster.failures()[0]?.message ?? "a primary is not connected yet"))
  })

  // A step that has had its patience fails for good, or the whole clearing would be tried again at once.
  const step = <A>(run: () => Promise<A>) =>
    attempt(run).pipe(
      Effect.retry({ while: ({ transient }) => transient === true, schedule: PATIENCE }),
      Effect.mapError(({ message }) => new StoreError({ message })),
    )

  const scan = Effect.fnUntraced(function* (primary: Primary, pass: Pass) {
    let cursor = "0"
    do {
      const call: Call = {
        name: "scan",
        args: [cursor, "MATCH", pass.pattern, "COUNT", String(MAX_KEYS)],
        changes: true,
      }
      const [next, keys] = yield* step(() => router.callOn<[string, Array<string>]>(primary, call))
      yield* step(() => sendInWaves(router, keys, pass).then(allOf))
      cursor = next
    } while (cursor !== "0")
  })

  return Effect.gen(function* () {
    const began = yield* servers
    // The draft goes first, or it could become the filter in between.
    for (const part of ["draft", "filter"]) yield* step(() => entries.send([`${names.filter}:${part}`]))
    for (const pass of passes) {
      if (router.clustered) yield* attempt(roster.refresh)
      yield* Effect.forEach(roster.all(), (primary) => scan(primary, pass), { concurrency: "unbounded", discard: true })
    }
    yield* step(() => entries.send([names.wideStamp]))
    if ((yield* servers) !== began) return yield* interrupted("a primary was replaced half-way")
    recovery.noteCleared(names.base)
    yield* step(() => send(names.filter, invoke(ANNOUNCE_CLEARED, [names.filter], [...names.feed, names.base])))
  })
}
