/**
 * What runs in a worker, bundled with one version of the engine. It knows nothing of the fault.
 *
 * @module
 */
import { Laws } from "@seawall/testkit"
import { Cause, Effect, Exit } from "effect"
import { NAMES, OCCASIONAL, rounds } from "../../../packages/testkit/scripts/combinations.ts"

/** The scenarios of `pnpm sim` with this seed, up to `count`, less the rounds that end by `skip`. */
export interface Search {
  readonly seed: number
  readonly count: number
  readonly skip: number
  /** The strategy without which the changed code never runs, so that a round cannot fail. */
  readonly strategy?: string | undefined
}

/** The first scenario that failed. `by` is a law, or says how the check itself ended. */
export interface Catch {
  readonly after: number
  readonly by: string
  readonly finding: string
}

export const search = async (
  { seed, count, skip, strategy }: Search,
  onProgress: (done: number) => void,
): Promise<Catch | undefined> => {
  const isKnown = [...NAMES, ...OCCASIONAL].some((name) => name === strategy)
  let done = 0
  for (const { subject, seed: roundSeed, runs } of rounds(seed, count)) {
    if (done + runs > skip && (!isKnown || subject.names.includes(strategy!))) {
      const exit = await Effect.runPromiseExit(Laws.check({ ...subject, seed: roundSeed, runs, shrink: false }))
      if (Exit.isFailure(exit)) {
        const error = Cause.squash(exit.cause)
        return error instanceof Laws.LawViolation
          ? { after: done + error.run!, by: error.law, finding: error.finding }
          : { after: done + runs, by: "a defect", finding: String(error) }
      }
    }
    onProgress((done += runs))
  }
  return undefined
}
