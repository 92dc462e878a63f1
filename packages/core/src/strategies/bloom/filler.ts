import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import * as Metric from "effect/Metric"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import * as Options from "../../Options.ts"
import * as Series from "../../Series.ts"
import type * as Strategy from "../../Strategy.ts"
import * as Time from "../../Time.ts"
import * as Bloom from "../../store/Bloom.ts"
import { StoreError } from "../../store/CacheStore.ts"

/** How long a dead builder holds up the next fill. */
const FILL_LEASE_MS = 6_000
/** Keys hashed between turns of the event loop. */
const KEYS_PER_TURN = 2_000
/** How long a scan is given to stop. */
const GRACE_MS = 1_000
const SHORTEST_REST_MS = 100
const LONGEST_REST_MS = 60_000

interface Filling<K, R> {
  readonly cache: Pick<Strategy.CacheContext<K, never, never>, "name" | "idOf" | "loadTimeoutMs">
  readonly filter: Strategy.SharedFilter
  readonly keys: Stream.Stream<K, unknown, R>
  readonly capacity: number
  readonly geometry: Bloom.Geometry
  readonly refillEvery: number
}

/** Hashes every key into a bitmap of this process's own, and merges it into the draft while that is still `token`'s. */
const fill = Effect.fnUntraced(function* <K, R>(
  { cache, filter, keys, capacity, geometry, refillEvery }: Filling<K, R>,
  token: string,
  held: ReadonlyArray<Bloom.Fingerprint>,
  onKeys: () => void,
) {
  const bitmap = Bloom.empty(geometry)
  let added = 0
  const addAll = Effect.fnUntraced(function* <T>(items: ReadonlyArray<T>, toKey: (item: T) => Bloom.Fingerprint) {
    for (const item of items) {
      Bloom.add(bitmap, toKey(item))
      if (++added % KEYS_PER_TURN === 0) yield* Effect.yieldNow
    }
  })
  yield* addAll(held, (key) => key)
  yield* Stream.runForEachArray(keys, (chunk) => {
    onKeys()
    return addAll(chunk, (key) => Bloom.fingerprint(cache.idOf(key)))
  })
  const count = added - held.length
  if (count > capacity) {
    yield* Effect.logWarning(
      `Cache "${cache.name}": the Bloom filter holds ${count} keys, more than its capacity of ${capacity}, so more absent keys reach the lookup. Raise capacity.`,
    )
  }
  // It outlives its refill by a whole period, so that a slow or failing refill does not leave the cache without one.
  return yield* filter.finishFill(token, bitmap.bytes, Options.ttlMillis(2 * refillEvery + LONGEST_REST_MS))
})

/** What this process last learnt of the shared filter. `missing` opens when it may be gone. */
interface Status {
  readonly missing: Latch.Latch
  readonly report: (ready: boolean) => void
}

/** Starts with no filter known, and reports to the gauge. */
export const makeStatus = (cache: string): Effect.Effect<Status, never, Scope.Scope> =>
  Effect.gen(function* () {
    const context = yield* Effect.context<never>()
    const description = "1 while the Bloom filter is known to be ready, else 0"
    const gauge = Metric.gauge("seawall_bloom_ready", { description, attributes: { cache } })
    yield* Series.keep(gauge)
    const missing = Latch.makeUnsafe()
    gauge.updateUnsafe(0, context)
    return {
      missing,
      report: (ready) => {
        gauge.updateUnsafe(ready ? 1 : 0, context)
        if (!ready) missing.openUnsafe()
      },
    }
  })

/** Keeps the shared filter filled. It looks sooner than it had planned to when the filter goes missing. */
export const maintain: <K, R>(filling: Filling<K, R>, status: Status) => Effect.Effect<never, never, R> =
  Effect.fnUntraced(function* <K, R>(filling: Filling<K, R>, { missing, report }: Status) {
    const { cache, filter, geometry, refillEvery } = filling
    let lastFillAt = -Infinity
    let fillsInARow = 0
    let restMs = SHORTEST_REST_MS

    const keepDraft = (token: string) =>
      filter.renewFill(token, FILL_LEASE_MS).pipe(
        Effect.orElseSucceed(() => true),
        (renew) => Effect.andThen(Time.idle(FILL_LEASE_MS / 3), renew),
        Effect.repeat({ while: (kept) => kept }),
      )

    // It doubles each time that it runs out, so that one long query which does end is not cut off for ever.
    let patienceMs = cache.loadTimeoutMs

    /** Fills while the draft is kept and keys go on coming. The scan has a fiber of its own, as it may refuse to stop. */
    const fillInTime = (token: string, held: ReadonlyArray<Bloom.Fingerprint>) => {
      const keysCame = Latch.makeUnsafe()
      const silence = Effect.gen(function* () {
        while (yield* Effect.raceFirst(Effect.as(keysCame.await, true), Effect.as(Time.idle(patienceMs), false)))
          keysCame.closeUnsafe()
        const message = `its keys gave nothing for ${Duration.format(Duration.millis(patienceMs))}. The next fill waits twice as long.`
        patienceMs *= 2
        // Long enough for any other process to have its turn first.
        restMs = Math.max(restMs, FILL_LEASE_MS)
        return yield* Effect.fail(new Error(message))
      })
      return Effect.acquireUseRelease(
        Effect.forkDetach(
          fill(filling, token, held, () => keysCame.openUnsafe()),
          { startImmediately: true },
        ),
        (scan) => Effect.raceAllFirst([Fiber.join(scan), keepDraft(token), silence]),
        (scan) => Effect.timeoutOption(Fiber.interrupt(scan), GRACE_MS),
      )
    }

    /** Fills the filter if it is due and nobody else is, and gives the time until the next look. */
    const look = Effect.uninterruptibleMask(
      Effect.fnUntraced(function* (restore) {
        const token = crypto.randomUUID()
        const maxAgeMs = Options.ttlMillis(refillEvery)
        const reply = yield* filter.beginFill({ ...geometry, token, leaseMs: FILL_LEASE_MS, maxAgeMs })
        if (reply._tag === "Recent") {
          report(true)
          return refillEvery - reply.ageMs
        }
        if (reply._tag === "Busy") return FILL_LEASE_MS / 3
        // Each fill scans the database, so one that keeps failing or being evicted is tried ever less often.
        const sinceLast = (yield* Clock.currentTimeMillis) - lastFillAt
        fillsInARow = sinceLast < 2 * LONGEST_REST_MS ? fillsInARow + 1 : 1
        restMs = Time.backOff(fillsInARow, SHORTEST_REST_MS, Math.min(LONGEST_REST_MS, refillEvery))
        const filled = yield* restore(fillInTime(token, reply.held)).pipe(
          Effect.onError(() => Effect.ignore(filter.abandonFill(token))),
          Effect.ensuring(Effect.map(Clock.currentTimeMillis, (now) => (lastFillAt = now))),
        )
        return filled ? refillEvery : 0
      }),
    )

    const recover = (cause: Cause.Cause<unknown>) =>
      Cause.squash(cause) instanceof StoreError
        ? Effect.succeed(1_000)
        : Effect.as(
            Effect.logWarning(
              `Cache "${cache.name}": filling the Bloom filter failed, and will be tried again.`,
              cause,
            ),
            0,
          )

    for (;;) {
      const dueInMs = yield* Effect.catchCause(look, recover)
      yield* Time.idle(restMs)
      if (dueInMs > restMs) yield* Effect.raceFirst(missing.await, Time.idle(dueInMs - restMs))
      missing.closeUnsafe()
    }
  })
