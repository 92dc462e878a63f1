import type { StrategyDescription } from "@seawall/core"
import { Options } from "@seawall/core"
import type { History } from "../../History.ts"
import * as age from "./boundedAge.ts"
import { type Evidence, evidenceOf, type Finding } from "./evidence.ts"
import * as fresh from "./freshness.ts"
import * as isolated from "./isolation.ts"
import * as loaders from "./oneLoader.ts"
import * as progressing from "./progress.ts"

/** A promise about every history of a cache. */
export interface Law {
  readonly name: string
  /** What breaks the law in this history, or `undefined` if it holds. */
  readonly check: (history: History) => Finding | undefined
}

/**
 * States a law of your own. `check` returns `undefined` when the law holds, or else a message or a `Finding`.
 *
 * @example
 * ```ts
 * import { Laws } from "@seawall/testkit"
 *
 * const answersInTime = Laws.make("answersInTime", ({ calls }) => {
 *   const slow = calls.find(({ began, ended = began }) => ended - began > 120_000)
 *   return slow && `${slow.node}'s ${slow.member} took over two minutes.`
 * })
 *
 * export const check = Laws.check({ laws: (promised) => [...promised, answersInTime] })
 * ```
 */
export const make = (name: string, check: (history: History) => Finding | string | undefined): Law => {
  Options.name("Laws.make: name", name)
  Options.callback("Laws.make: check", check)
  return {
    name,
    check: (history) => {
      const result = check(history)
      if (typeof result === "string") return { message: result }
      // A law that returned `false` or a Promise would otherwise pass, or fail with nothing to say.
      if (result === undefined || typeof result?.message === "string") return result
      return Options.refuse(`Law "${name}": the result of check`, "undefined, a message or a Finding", result)
    },
  }
}

const builtIn = (name: string, check: (evidence: Evidence) => Finding | undefined): Law => ({
  name,
  check: (history) => check(evidenceOf(history)),
})

/** At most one lookup of a key runs at a time, in all nodes together. It fails without `withDistributedMutex`. */
export const oneLoader: Law = builtIn("oneLoader", (evidence) => loaders.oneLoader(evidence, true))

const oneLoaderInEachNode = builtIn("oneLoader", (evidence) => loaders.oneLoader(evidence, false))

/** Once a change has succeeded, no read that begins later returns an older value. */
export const freshness: Law = builtIn("freshness", fresh.freshness)

/** Every call ends, and a get does so within a few load times, plus a lease for each holder that was lost. */
export const progress: Law = builtIn("progress", progressing.progress)

/** A row that was there from the start, or that the cache was told of, is never said to be absent. */
export const noFalseAbsence: Law = builtIn("noFalseAbsence", fresh.noFalseAbsence)

/** Nothing is served for longer after its lookup than ttl + jitter + `staleFor`. */
export const boundedAge: Law = builtIn("boundedAge", age.boundedAge)

/** Every failure has a cause, no caller suffers because another left, and a closed scope leaves nothing behind. */
export const isolation: Law = builtIn("isolation", isolated.isolation)

/** The laws that a cache with these strategies keeps: all six, with `oneLoader` for each node alone without the mutex. */
export const promised = (strategies: ReadonlyArray<StrategyDescription>): ReadonlyArray<Law> => [
  strategies.some(({ name }) => name === "distributedMutex") ? oneLoader : oneLoaderInEachNode,
  noFalseAbsence,
  freshness,
  progress,
  boundedAge,
  isolation,
]
