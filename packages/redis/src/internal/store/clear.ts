import { StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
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

/** How far one clearing has got. It holds only while every primary keeps the incarnation that `servers` names. */
interface Progress {
  readonly servers: string
  pass: number
  /** For this pass, by incarnation. "0" is the end. */
  readonly cursors: Map<string, string>
}

/** A namespace's `clear`. One that fails can be resumed, since a cursor outlives its connection. */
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

  const scan = Effect.fnUntraced(function* (
    primary: Primary,
    pass: Pass,
    cursors: Map<string, string>,
    step: () => void,
  ) {
    const id = idOf(primary)
    while (cursors.get(id) !== "0") {
      const args = [cursors.get(id) ?? "0", "MATCH", pass.pattern, "COUNT", String(MAX_KEYS)]
      const [next, keys] = yield* attempt(() =>
        router.callOn<[string, Array<string>]>(primary, { name: "scan", args, changes: true }),
      )
      yield* attempt(() => sendInWaves(router, keys, pass).then(allOf))
      cursors.set(id, next)
      step()
    }
  })

  const announce = () => send(names.filter, invoke(ANNOUNCE_CLEARED, [names.filter], [...names.feed, names.base]))

  const advance = Effect.fnUntraced(function* (progress: Progress, step: () => void) {
    if (progress.pass === 0 && progress.cursors.size === 0) {
      // The draft goes first, or it could become the filter in between.
      for (const part of ["draft", "filter"]) yield* attempt(() => entries.send([`${names.filter}:${part}`]))
    }
    for (; progress.pass < passes.length; progress.pass++, progress.cursors.clear()) {
      if (router.clustered) yield* attempt(roster.refresh)
      const scanOne = (primary: Primary) => scan(primary, passes[progress.pass]!, progress.cursors, step)
      yield* Effect.forEach(roster.all(), scanOne, { concurrency: "unbounded", discard: true })
    }
    if ((yield* servers) !== progress.servers) return yield* interrupted("a primary was replaced half-way")
    yield* attempt(() => entries.send([names.wideStamp]))
    recovery.noteCleared(names.base)
    yield* attempt(announce)
  })

  const resuming = (earlier: Progress | undefined): Effect.Effect<void, StoreError> => {
    const self: Effect.Effect<void, StoreError> = Effect.suspend(() => {
      let progress = earlier
      let advanced = false
      const run = Effect.flatMap(servers, (now) => {
        if (progress?.servers !== now) progress = { servers: now, pass: 0, cursors: new Map() }
        return advance(progress, () => (advanced = true))
      })
      return Effect.mapError(
        run,
        ({ message, transient }) =>
          new StoreError({ message, transient, resume: advanced ? resuming(progress) : self }),
      )
    })
    return self
  }

  return resuming(undefined)
}
