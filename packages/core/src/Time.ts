/**
 * Time for what a strategy or a store keeps in this process.
 *
 * @module
 */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"

/** How far the wall clock may fall behind the monotonic one before that counts as a step, in milliseconds. */
const TOLERANCE_MS = 250
const MAX_TIMER_MS = 2 ** 31 - 1

/** A clock that is never set back. */
export interface SteadyClock extends Clock.Clock {
  /** How far it was ahead of the wall clock when it was last read, in milliseconds. */
  aheadMs(): number
}

const steadyClocks = new WeakMap<Clock.Clock, SteadyClock>()

const makeSteady = (clock: Clock.Clock): SteadyClock => {
  const leadAt = (wall: number) => wall - Number(clock.monotonicTimeNanosUnsafe()) / 1e6
  let lastWall = clock.currentTimeMillisUnsafe()
  let lead = leadAt(lastWall)
  let setBackMs = 0

  // Every local hit comes this way, so the monotonic clock is read at most once a millisecond.
  const millis = () => {
    const wall = clock.currentTimeMillisUnsafe()
    if (wall !== lastWall) {
      lastWall = wall
      const lost = lead - leadAt(wall)
      if (lost > TOLERANCE_MS) setBackMs += Math.round(lost)
      if (lost > TOLERANCE_MS || lost < 0) lead -= lost
    }
    return wall + setBackMs
  }
  const nanos = () => BigInt(Math.floor(millis())) * 1_000_000n
  return {
    aheadMs: () => setBackMs,
    currentTimeMillisUnsafe: millis,
    currentTimeMillis: Effect.sync(millis),
    currentTimeNanosUnsafe: nanos,
    currentTimeNanos: Effect.sync(nanos),
    monotonicTimeNanosUnsafe: () => clock.monotonicTimeNanosUnsafe(),
    monotonicTimeNanos: clock.monotonicTimeNanos,
    sleep: (duration) => clock.sleep(duration),
  }
}

const steadyOf = (clock: Clock.Clock): SteadyClock => {
  if (!steadyClocks.has(clock)) {
    const steady = makeSteady(clock)
    steadyClocks.set(clock, steady).set(steady, steady)
  }
  return steadyClocks.get(clock)!
}

/**
 * The current `Clock`, but one that runs on when the wall clock is set back. It is then ahead of the wall clock for good,
 * so its times mean nothing to another process.
 */
export const steady: Effect.Effect<SteadyClock> = Effect.map(Clock.Clock, steadyOf)

/** Runs an effect with `steady` as its `Clock`. */
export const withSteady = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.provideServiceEffect(effect, Clock.Clock, steady)

/** The pause after so many failures in a row, in milliseconds. It doubles from `firstMs` up to `lastMs`. */
export const backOff = (failures: number, firstMs: number, lastMs: number): number =>
  Math.min(firstMs * 2 ** (failures - 1), lastMs)

const idleOnTimer = (millis: number): Effect.Effect<void> =>
  Effect.callback((resume) => {
    const rest = millis > MAX_TIMER_MS ? idleOnTimer(millis - MAX_TIMER_MS) : Effect.void
    const timer = setTimeout(() => resume(rest), Math.min(millis, MAX_TIMER_MS))
    ;(timer as { readonly unref?: () => void }).unref?.()
    return Effect.sync(() => clearTimeout(timer))
  })

/** Sleeps without keeping the process alive. For housekeeping, which nobody waits for. */
export const idle = (millis: number): Effect.Effect<void> =>
  Effect.flatMap(steady, (clock) =>
    clock === steadyOf(Context.get(Context.empty(), Clock.Clock)) ? idleOnTimer(millis) : Effect.sleep(millis),
  )
