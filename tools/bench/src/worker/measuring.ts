/**
 * What the workers of the sections on scale measure with.
 *
 * @module
 */
import { Effect, type Scope } from "effect"
import { Redis } from "ioredis"
import { info } from "../redisInfo.ts"

/** Redis logs no shorter command, so this is the least that a longest block can be. */
const SLOWLOG_MICROS = 100

/** The prefix of their keys in Redis. */
export const PREFIX = "scale"

/** The milliseconds that an effect takes. */
export const timed = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<number, E, R> =>
  Effect.suspend(() => {
    const began = performance.now()
    return Effect.map(effect, () => performance.now() - began)
  })

/** Fails the run unless the work was done. */
export const expect = (what: string, actual: unknown, expected: unknown): void => {
  if (actual !== expected) throw new Error(`Expected ${expected} ${what}, and found ${actual}`)
}

/** What can be read of Redis. */
export interface Gauges extends Record<"memory" | "cpu" | "keyBytes" | "longestBlock", Effect.Effect<number>> {
  readonly startSlowlog: Effect.Effect<void>
}

/** Empties Redis. */
export const emptyRedis: (url: string) => Effect.Effect<Gauges, never, Scope.Scope> = Effect.fnUntraced(function* (
  url: string,
) {
  const admin = new Redis(url)
  yield* Effect.addFinalizer(() => Effect.sync(() => admin.disconnect()))
  yield* Effect.promise(() => admin.flushall("SYNC"))
  return {
    memory: Effect.promise(() => info(admin, "memory", "used_memory")),
    /** In milliseconds, since it started. */
    cpu: Effect.promise(
      async () => 1_000 * ((await info(admin, "cpu", "used_cpu_user")) + (await info(admin, "cpu", "used_cpu_sys"))),
    ),
    /** The bytes of every key, as Redis counts them. It takes a command for each. */
    keyBytes: Effect.promise(async () => {
      const sizes = await Promise.all((await admin.keys("*")).map((key) => admin.memory("USAGE", key)))
      return sizes.reduce<number>((sum, size) => sum + (size ?? 0), 0)
    }),
    startSlowlog: Effect.promise(async () => {
      await admin.config("SET", "slowlog-log-slower-than", SLOWLOG_MICROS, "slowlog-max-len", 1_000_000)
      await admin.slowlog("RESET")
    }),
    /** The longest command since `startSlowlog`, in milliseconds. */
    longestBlock: Effect.promise(async () => {
      await admin.config("SET", "slowlog-log-slower-than", -1)
      const entries = (await admin.slowlog("GET", -1)) as Array<[id: number, at: number, micros: number]>
      await admin.slowlog("RESET")
      return entries.reduce((longest, [, , micros]) => Math.max(longest, micros), SLOWLOG_MICROS) / 1_000
    }),
  }
})
