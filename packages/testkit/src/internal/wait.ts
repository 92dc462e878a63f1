import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"

/** A clock has stopped once it has not moved for this many looks. A process that is kept from running misses one at most. */
const LOOKS = 10
const BETWEEN_LOOKS = Duration.millis(100)

const realClock = Context.get(Context.empty(), Clock.Clock)

const WARNING =
  "TestStore: the clock has not moved for a second, so calls of the store skip their latency and timeout until it does. Either the test has ended with a call under way, or it lacks a TestClock.adjust."

/**
 * Makes a store's way to wait on `Clock`. A cache that closes waits for its calls of the store, and by then no test
 * moves the clock. A store cannot see that a test has ended, so its waits end when the clock has stopped.
 */
export const makeWait = (): ((millis: number) => Effect.Effect<void>) => {
  let stoppedAt: bigint | undefined

  const untilStopped = Effect.fnUntraced(function* (clock: Clock.Clock) {
    let seen = clock.monotonicTimeNanosUnsafe()
    for (let still = 0; still < LOOKS && seen !== stoppedAt; ) {
      yield* realClock.sleep(BETWEEN_LOOKS)
      const now = clock.monotonicTimeNanosUnsafe()
      still = now === seen ? still + 1 : 0
      seen = now
    }
    if (seen === stoppedAt) return
    stoppedAt = seen
    yield* Effect.logWarning(WARNING)
  })

  return (millis) =>
    millis <= 0
      ? Effect.void
      : Effect.clockWith((clock) =>
          clock === realClock ? Effect.sleep(millis) : Effect.raceFirst(Effect.sleep(millis), untilStopped(clock)),
        )
}
