/**
 * Keeps one key from failing the others of its `lookupMany` call, by asking again for smaller and smaller groups.
 *
 * @module
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Predicate from "effect/Predicate"
import type { CacheError } from "../../CacheError.ts"
import type { Matched } from "./pairs.ts"

/** While the source seems down, one failed call in this many has a third key tried, in case both its ends are bad. */
const THIRD_SAMPLE_EVERY = 4
/** After this many failures in a row, a key that has worked shows whether the source is still up. */
const FAILURES_IN_A_ROW = 8
/** Steps of this share of a list spread evenly over it, so that the third key is not the same every time. */
const GOLDEN = 0.618_033_988_75

const isTimeout = (error: unknown, depth = 0): boolean =>
  Predicate.isObject(error) &&
  depth < 5 &&
  (["_tag", "name", "code"].some((field) => /timed?_?out/i.test(String(error[field]))) ||
    isTimeout(error.reason, depth + 1) ||
    isTimeout(error.cause, depth + 1))

/** Whether a failure may be the fault of one key. To ask again after a timeout would add load where there is too much. */
const mayBeOfOneKey = (cause: Cause.Cause<unknown>): boolean =>
  !Cause.hasInterrupts(cause) && !isTimeout(Cause.squash(cause))

const halves = (ids: ReadonlyArray<string>) => [ids.slice(ids.length >> 1), ids.slice(0, ids.length >> 1)]

/** One call of the source, for these keys. */
export type Ask<A, E> = (ids: ReadonlyArray<string>) => Effect.Effect<Matched<A>, E>

/** Gives an answer for each key. It fails as the first call did, unless some call has succeeded. */
export type AskUntilSure = <A, E>(
  ids: ReadonlyArray<string>,
  ask: Ask<A, E>,
  hasTime: () => boolean,
) => Effect.Effect<(id: string) => Effect.Effect<A, E | CacheError>, E>

export const makeAskUntilSure = (): AskUntilSure => {
  /** How many calls have failed with all their samples since one last succeeded. */
  let givenUp = 0
  let thirdSamples = 0

  /** A caller's keys stand together, so one end or the other is not that caller's, however many bad keys it has sent. */
  const takeSample = (rest: Array<string>, taken: number) => {
    const share = taken < 2 ? taken : (++thirdSamples * GOLDEN) % 1
    return rest.splice(Math.round(share * (rest.length - 1)), 1)
  }

  const retry = Effect.fnUntraced(function* <A, E>(
    ids: ReadonlyArray<string>,
    first: Exit.Exit<Matched<A>, E>,
    ask: Ask<A, E>,
    hasTime: () => boolean,
  ) {
    const answers = new Map<string, Effect.Effect<A, E | CacheError>>()
    let groups: Array<ReadonlyArray<string>> = []
    /** The keys of the latest call that succeeded. */
    let sound: ReadonlyArray<string> | undefined
    let failures = 0
    let hopeless = false
    const mayAsk = () => !hopeless && hasTime()

    const note = (group: ReadonlyArray<string>, exit: Exit.Exit<Matched<A>, E>) => {
      const failed = Exit.isFailure(exit)
      for (const id of group) answers.set(id, failed ? Effect.failCause(exit.cause) : exit.value.answerFor(id))
      if (!failed) sound = group
      failures = failed ? failures + 1 : 0
      hopeless ||= failed && !mayBeOfOneKey(exit.cause)
      const open = failed ? group : exit.value.doubtful
      if (group.length > 1 && open.length > 0) groups.push(...(open.length < group.length ? [open] : halves(open)))
    }
    const askFor = (group: ReadonlyArray<string>) => Effect.map(Effect.exit(ask(group)), (exit) => note(group, exit))

    note(ids, first)
    if (Exit.isFailure(first)) {
      const rest = [...ids]
      const samples = Math.min(ids.length, givenUp % THIRD_SAMPLE_EVERY === 0 ? 3 : 2)
      for (let taken = 0; taken < samples && sound === undefined && mayAsk(); taken++)
        yield* askFor(takeSample(rest, taken))
      givenUp = sound === undefined ? givenUp + 1 : 0
      if (sound === undefined) return yield* Effect.failCause(first.cause)
      groups = rest.length > 1 ? halves(rest) : rest.map((id) => [id])
    }
    while (groups.length > 0 && mayAsk()) {
      if (failures < FAILURES_IN_A_ROW) yield* askFor(groups.pop()!)
      else if (Exit.isSuccess(yield* Effect.exit(ask(sound!.slice(0, 1))))) failures = 0
      else break
    }
    return (id: string) => answers.get(id)!
  })

  return (ids, ask, hasTime) =>
    Effect.flatMap(Effect.exit(ask(ids)), (first) => {
      if (Exit.isSuccess(first)) givenUp = 0
      const isSure = ids.length === 1 || (Exit.isSuccess(first) && first.value.doubtful.length === 0)
      return isSure ? Effect.map(first, ({ answerFor }) => answerFor) : retry(ids, first, ask, hasTime)
    })
}
