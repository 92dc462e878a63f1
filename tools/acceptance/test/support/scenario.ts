import { pacer } from "@seawall/servers"
import { Cause, Effect, Exit, Logger, type Scope } from "effect"
import { expect, it } from "vitest"

export type Steps = Generator<Effect.Effect<unknown, unknown, Scope.Scope>, void, unknown>

/** What the current test has logged. */
export const logs: Array<string> = []

const capture = Logger.layer([Logger.map(Logger.formatSimple, (line) => void logs.push(line))])

/** A test that is one scoped Effect. It is interrupted when it times out, so that its processes end with it. */
export const scenario = (name: string, steps: () => Steps, timeout?: number) =>
  it(
    name,
    ({ signal }) => {
      logs.length = 0
      return Effect.runPromise(Effect.gen(steps).pipe(Effect.scoped, Effect.provide(capture)), { signal })
    },
    timeout,
  )

/** Runs `probe` until `check` stops throwing, and fails with its last complaint if that takes too long. */
export const eventually = <A, E>(
  probe: Effect.Effect<A, E> | (() => A),
  check: (value: A) => void,
  timeoutMs = 45_000,
) =>
  Effect.gen(function* () {
    const pace = pacer(timeoutMs)
    const attempt = (Effect.isEffect(probe) ? probe : Effect.sync(probe)).pipe(
      Effect.tap((value) => Effect.sync(() => check(value))),
    )
    for (;;) {
      const pauseMs = pace()
      const exit = yield* Effect.exit(attempt)
      if (Exit.isSuccess(exit) || pauseMs === undefined) return yield* exit
      yield* Effect.sleep(pauseMs)
    }
  })

/** A window in which something must not happen. No condition can stand for that, and a slow machine cannot fail it. */
export const quietFor = (millis: number) => Effect.sleep(millis)

/** The text of the defect with which an effect dies. */
export const defectOf = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
  Effect.map(Effect.exit(effect), (exit) => {
    expect(Exit.hasDies(exit), `expected a defect, got ${exit}`).toBe(true)
    return Exit.isFailure(exit) ? Cause.pretty(exit.cause) : ""
  })

export const together = { concurrency: "unbounded" } as const

export const range = (length: number) => Array.from({ length }, (_, index) => index)

export const keysUpTo = (length: number, prefix = "k") => range(length).map((index) => `${prefix}${index}`)
