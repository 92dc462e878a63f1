import type { RedisServer } from "@seawall/servers"
import { Effect, type Scope } from "effect"
import { type Recorder, ROUND_TRIP_MS } from "./Recorder.ts"

const PROBE_MS = 20
/** A stall of this length, with the work that has piled up behind it, can outlast a store's timeout. */
const STALL_MS = 0.6 * ROUND_TRIP_MS
/** A store reconnects at once, since its server is there. */
const RECONNECT_MS = 1_000

/**
 * On a busy machine a server, or this process with its proxies, may not run for a while. That is an outage which no
 * fault has planned, so it is measured, apart from the stores that are being judged, and recorded.
 */
export const recordStalls = (
  recorder: Recorder,
  { admin, port }: RedisServer,
): Effect.Effect<unknown, never, Scope.Scope> =>
  Effect.gen(function* () {
    const began = recorder.now()
    yield* Effect.sleep(PROBE_MS)
    yield* Effect.promise(() => admin.ping().catch(() => {}))
    const now = recorder.now()
    if (now - began < STALL_MS) return
    recorder.note(`port ${port} gave no answer for ${Math.round(now - began)} ms`)
    recorder.stalls.push({ kind: "outage", began, ended: now + RECONNECT_MS })
  }).pipe(Effect.forever, Effect.forkScoped)
