import { CacheError } from "@seawall/core"
import * as Exit from "effect/Exit"
import type { CallStep } from "../../App.ts"
import { allowedVersions } from "./allowance.ts"
import { type Subject, stepText, Unfit } from "./subject.ts"
import type { Call, Trace } from "./trace.ts"
import { type Answer, answerOf, runUncached, sameAnswer, searchMixtures, uncachedAnswer } from "./uncached.ts"
import { show } from "./values.ts"

/** A query whose answer it could not have given with no cache. */
export interface Wrong {
  readonly query: Call
  readonly answer: Answer
  /** Its answer with no cache, on the data as it was when the query ended. */
  readonly expected: Answer
  /** The latest commit before which its answer was right, by its index. Missing if it never was. */
  readonly missed: number | undefined
}

/** How the queries of one run fared, up to the first wrong one. */
export interface Verdict {
  readonly tally: Record<"answered" | "excused" | "undecided", number>
  readonly wrong: Wrong | undefined
}

const downFrom = (newest: number, oldest: number) =>
  Array.from({ length: newest - oldest + 1 }, (_, age) => newest - age)

/**
 * Whether a query met a timeout or a failure, after which it may answer anything. It did not where the same happens with
 * no cache, nor where it interrupted something without any time having passed: that is its ordinary course.
 */
const wasUpset = (trace: Trace, { step, began, ended }: Call, { upsets: usual = [] }: Answer): boolean => {
  const met = trace.upsets.filter(({ node, at }) => node === step.node && began <= at && at <= ended)
  if (Math.floor(ended) === Math.floor(began) && !met.some(({ failed }) => failed)) return false
  return met.some(
    ({ what }) => met.filter((each) => each.what === what).length > usual.filter((each) => each === what).length,
  )
}

export const judge = (subject: Subject, trace: Trace): Verdict => {
  const uncached = (step: CallStep, version: number) => uncachedAnswer(subject, step, trace.dataAt(version))

  const judgeOne = (query: Call): keyof Verdict["tally"] | Wrong => {
    const { step, exit } = query
    if (exit === undefined || Exit.hasInterrupts(exit)) return "excused"
    const answer = answerOf(exit)
    const { oldest, newest } = allowedVersions(trace, query)
    // Asked for even where the answer is excused, since that run shows a lookup that can never end.
    const expected = uncached(step, newest)
    if (answer.value instanceof CacheError) return "excused"
    const rightAt = (version: number) => sameAnswer(answer, uncached(step, version))
    const versions = downFrom(newest, oldest)
    if (versions.some(rightAt)) return "answered"
    if (wasUpset(trace, query, expected)) return "excused"
    const states = versions.map((version) => trace.dataAt(version))
    const mixture = states.length > 1 ? searchMixtures(subject, step, states, answer) : "none"
    if (mixture !== "none") return mixture === "found" ? "answered" : "undecided"

    const again = runUncached(subject, step, [trace.dataAt(newest)], undefined, 1)
    if (!sameAnswer(expected, again)) {
      throw new Unfit(
        `with no cache and on the same data, the query ${stepText(step)} gave ${show(expected.value)} and then ${show(again.value)}. Leave out of its answer whatever depends on the time, on chance or on a function, and give plain data in place of an object such as a Response, which Equal.equals cannot compare.`,
      )
    }
    return { query, answer, expected, missed: downFrom(oldest - 1, 0).find(rightAt) }
  }

  const tally = { answered: 0, excused: 0, undecided: 0 }
  for (const call of trace.calls) {
    if (call.step.do !== "query") continue
    const result = judgeOne(call)
    if (typeof result !== "string") return { tally, wrong: result }
    tally[result]++
  }
  return { tally, wrong: undefined }
}
