import { Cause, Clock, type Duration, Effect, Latch, Metric, type Option, Schedule, type Scope, Stream } from "effect"
import * as Bloom from "../../store/Bloom.ts"
import { type FeedEvent, StoreError } from "../../store/CacheStore.ts"
import * as Options from "../../Options.ts"
import * as Strategy from "../../Strategy.ts"

/** Options of `withBloom`. */
export interface BloomOptions<K, E, R> {
  /** How many keys the filter is sized for. */
  readonly capacity: number
  /** The share of absent keys that get through at that many keys. 0.0001 by default. */
  readonly falsePositiveRate?: number | undefined
  /** Every key that exists. It is run again for each fill, and must read the data as it then is. */
  readonly keys: Stream.Stream<K, E, R>
  /** How often one process fills the filter afresh, which sheds deleted keys. 1 hour by default. */
  readonly refillEvery?: Duration.Input | undefined
  /** Whether to keep a copy in this process, so that a rejection costs no round trip. */
  readonly mirror?: boolean | undefined
}

/** How long a dead builder holds up the next fill. */
const FILL_LEASE_MS = 6_000
/** Keys hashed between turns of the event loop. */
const KEYS_PER_TURN = 2_000
const SHORTEST_REST_MS = 100
const LONGEST_REST_MS = 60_000

interface Filling<K, R> {
  readonly cache: Pick<Strategy.CacheContext<K, never, never>, "name" | "idOf">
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
  yield* Stream.runForEachArray(keys, (chunk) => addAll(chunk, (key) => Bloom.fingerprint(cache.idOf(key))))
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

const makeStatus = (cache: string): Effect.Effect<Status> =>
  Effect.map(Effect.context<never>(), (context) => {
    const description = "1 while the Bloom filter is known to be ready, else 0"
    const gauge = Metric.gauge("seawall_bloom_ready", { description, attributes: { cache } })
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
const maintain = Effect.fnUntraced(function* <K, R>(filling: Filling<K, R>, { missing, report }: Status) {
  const { cache, filter, geometry, refillEvery } = filling
  let lastFillAt = -Infinity
  let restMs = SHORTEST_REST_MS

  const keepDraft = (token: string) =>
    filter.renewFill(token, FILL_LEASE_MS).pipe(
      Effect.orElseSucceed(() => true),
      Effect.delay(FILL_LEASE_MS / 3),
      Effect.repeat({ while: (kept) => kept }),
    )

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
      restMs = sinceLast < 2 * LONGEST_REST_MS ? Math.min(2 * restMs, LONGEST_REST_MS, refillEvery) : SHORTEST_REST_MS
      const filled = yield* restore(Effect.raceFirst(fill(filling, token, reply.held), keepDraft(token))).pipe(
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
          Effect.logWarning(`Cache "${cache.name}": filling the Bloom filter failed, and will be tried again.`, cause),
          0,
        )

  for (;;) {
    const dueInMs = yield* Effect.catchCause(look, recover)
    yield* Effect.sleep(restMs)
    if (dueInMs > restMs) yield* Effect.timeoutOption(missing.await, dueInMs - restMs)
    missing.closeUnsafe()
  }
})

/** A copy of the shared filter, which the feed keeps current. */
const makeMirror = Effect.fnUntraced(function* (filter: Strategy.SharedFilter) {
  const outdated = Latch.makeUnsafe(true)
  let bitmap: Bloom.Bitmap | undefined
  let changedDuringDownload: Array<string> | undefined

  const download = Effect.gen(function* () {
    outdated.closeUnsafe()
    const changed: Array<string> = []
    changedDuringDownload = changed
    const copy = yield* Effect.onError(filter.download, () => Effect.sync(() => (changedDuringDownload = undefined)))
    changedDuringDownload = undefined
    if (copy === undefined || outdated.isOpen()) return
    for (const id of changed) Bloom.add(copy, Bloom.fingerprint(id))
    bitmap = copy
  })
  yield* outdated.await.pipe(
    Effect.andThen(Effect.retry(download, Schedule.spaced("1 second"))),
    Effect.forever,
    Effect.forkScoped,
  )

  return {
    rejects: (id: string) => bitmap !== undefined && !Bloom.has(bitmap, Bloom.fingerprint(id)),
    changed: (event: FeedEvent) => {
      if (event._tag === "Changed") {
        if (bitmap !== undefined) Bloom.add(bitmap, Bloom.fingerprint(event.key))
        changedDuringDownload?.push(event.key)
      } else if (event._tag === "Cleared" || event._tag === "FilterFilled") {
        bitmap = undefined
        outdated.openUnsafe()
      }
    },
  }
})

/**
 * Answers `none` for keys that cannot exist, without a lookup. One process fills the filter from `keys` in the
 * background, and every write adds its key. A row made without `write` or `invalidate` is rejected until the next fill.
 */
export const withBloom = <K, E, R>(
  options: BloomOptions<K, E, R>,
): Strategy.Strategy<Exclude<R, Scope.Scope>, Option.Option<unknown>, K> => {
  const capacity = Options.integer("withBloom: capacity", options?.capacity, 1)
  const { keys, falsePositiveRate = 0.0001 } = options
  if (!(falsePositiveRate >= 1e-12 && falsePositiveRate < 1)) {
    Options.refuse("withBloom: falsePositiveRate", "at least 1e-12 and below 1", falsePositiveRate)
  }
  if (!Stream.isStream(keys)) Options.refuse("withBloom: keys", "a Stream", typeof keys)
  const refillEvery = Options.positiveDuration("withBloom: refillEvery", options.refillEvery ?? "1 hour")
  const mirror = Options.oneOf("withBloom: mirror", options.mirror ?? false, [true, false])
  const geometry = Bloom.geometry(capacity, falsePositiveRate)
  if (geometry.bits > Bloom.MAX_BITS) {
    Options.refuse("withBloom: capacity", "small enough for a filter of 128 MiB at this falsePositiveRate", capacity)
  }

  return Strategy.makeFor<Option.Option<unknown>, K>()<R | Scope.Scope>({
    name: "bloom",
    order: Strategy.Order.bloom,
    options: { capacity, falsePositiveRate, refillEvery, mirror },
    hooks: (cache) =>
      Effect.gen(function* () {
        const { absent, filter, link, counters } = cache
        // As a Layer it also meets caches that have no way to say "absent".
        if (absent === undefined) return {}
        if (filter === undefined) {
          yield* Effect.logWarning(`Cache "${cache.name}": its store keeps no filter, so withBloom rejects nothing.`)
          return {}
        }
        const clock = yield* Clock.Clock
        const status = yield* makeStatus(cache.name)
        yield* Effect.forkScoped(maintain({ cache, filter, keys, capacity, geometry, refillEvery }, status))
        const copy = mirror ? yield* makeMirror(filter) : undefined

        const reject = Effect.sync(() => {
          counters.bloomRejections++
          return absent
        })
        const mayExist = (id: string) =>
          Effect.match(filter.test(id), {
            onFailure: () => true,
            onSuccess: (answer) => {
              if (answer === undefined) status.report(false)
              return answer !== false
            },
          })

        return {
          miss: (next) => (key, id, stale) =>
            stale === undefined
              ? Effect.flatMap(mayExist(id), (may) => (may ? next(key, id, stale) : reject))
              : next(key, id, stale),
          changed: (event) => {
            if (event._tag === "Cleared" || event._tag === "FilterFilled") status.report(event._tag === "FilterFilled")
            copy?.changed(event)
          },
          // The mirror may lag by the feed's delay, which a lookup must not store as the truth.
          read:
            copy &&
            ((next) => (key, id) =>
              Effect.withFiber((fiber) => {
                const trusted = clock.currentTimeMillisUnsafe() < link.trustedUntil
                const rejected = trusted && fiber.getRef(Strategy.CurrentLoad) === undefined && copy.rejects(id)
                return rejected ? reject : next(key, id)
              })),
        }
      }),
  })
}
