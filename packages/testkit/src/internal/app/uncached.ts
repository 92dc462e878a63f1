import { type Store, Strategy } from "@seawall/core"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Formatter from "effect/Formatter"
import type { CallStep, Database } from "../../App.ts"
import { makeBackend } from "../records.ts"
import { World } from "../sim/world.ts"
import { apply } from "./database.ts"
import { observer } from "./observer.ts"
import { GRACE_MS } from "./simulate.ts"
import { type Subject, stepText, stuck, Unfit } from "./subject.ts"
import { Trace } from "./trace.ts"
import { copy, same } from "./values.ts"

/** What a call gave: its value, or its error or defect. */
export interface Answer {
  readonly failed: boolean
  readonly value: unknown
  /** For a run with no cache, the gets that were upset even there, as the loser of a race is. */
  readonly upsets?: ReadonlyArray<string | undefined> | undefined
}

export const answerOf = (exit: Exit.Exit<unknown, unknown>): Answer =>
  Exit.isSuccess(exit) ? { failed: false, value: exit.value } : { failed: true, value: Cause.squash(exit.cause) }

export const sameAnswer = (a: Answer, b: Answer): boolean => a.failed === b.failed && same(a.value, b.value)

const keepsNothing = Strategy.make({
  name: "@seawall/testkit/keepsNothing",
  order: -Number.MAX_VALUE,
  hooks: Effect.succeed({ lifetime: () => () => ({ freshMs: 0, staleMs: 0 }) }),
})

const withoutFilter = (store: Store.Service): Store.Service => ({
  open: (cache, onEvent) =>
    Effect.map(store.open(cache, onEvent), (namespace) => ({
      ...namespace,
      filter: { ...namespace.filter, beginFill: () => Effect.succeed({ _tag: "Busy" }) },
    })),
})

/**
 * Runs a query in a new process whose caches keep nothing, on data that does not change. Where the `states` give a read
 * several results, `choose` picks one by its index. Another `variant` has another time and other random numbers.
 */
export const runUncached = (
  subject: Subject,
  step: CallStep,
  states: ReadonlyArray<unknown>,
  choose: (count: number) => number = () => 0,
  variant = 0,
): Answer => {
  const world = new World({ nodes: [], steps: [], seed: variant }, subject.services)
  const process = world.spawn(variant * 1_001)
  const trace = new Trace(undefined)
  const read: Database<unknown>["read"] = (f) =>
    Effect.suspend(() => {
      const results: Array<Exit.Exit<ReturnType<typeof f>>> = []
      for (const state of states) {
        const result = Effect.runSyncExit(Effect.sync(() => apply(f, copy(state))))
        if (!results.some((other) => sameAnswer(answerOf(other), answerOf(result)))) results.push(result)
      }
      return results[results.length > 1 ? choose(results.length) : 0]!
    })
  const db: Database<unknown> = { read, update: read, transaction: (effect) => effect }
  const strategies = [keepsNothing, observer(trace, () => ({ node: step.node, at: world.loop.now }))]
  let upsets: Answer["upsets"]
  const program = Effect.flatMap(makeBackend(), ({ store }) =>
    Effect.flatMap(subject.build(db, withoutFilter(store), strategies), (perform) =>
      Effect.ensuring(
        perform(step),
        Effect.sync(() => (upsets = trace.upsets.map(({ what }) => what))),
      ),
    ),
  )
  const fiber = Effect.runForkWith(process.context)(Effect.scoped(program))
  world.loop.run(GRACE_MS, () => fiber.pollUnsafe() !== undefined)

  const exit = fiber.pollUnsafe()
  if (trace.loads.some(({ result }) => result === "timedOut")) {
    throw stuck(
      `a lookup of the query ${stepText(step)} ran past its loadTimeout, although the database answered at once`,
    )
  }
  if (exit === undefined) throw stuck(`the query ${stepText(step)} never ended`)
  const answer = answerOf(exit)
  if (answer.value instanceof Unfit) throw answer.value
  return { ...answer, upsets }
}

/** The most answers that a check remembers. */
const MAX_KNOWN = 5_000

const known = new WeakMap<Subject, Map<string, { readonly question: unknown; readonly answer: Answer }>>()

/** A query's answer with no cache. Runs keep coming back to the same data, and building a process is what costs most. */
export const uncachedAnswer = (subject: Subject, step: CallStep, data: unknown): Answer => {
  const answers = known.get(subject) ?? known.set(subject, new Map()).get(subject)!
  const question = [step.name, step.input, data]
  // The text tells the order of a Map's items, which equality does not, and equality tells what a `toString` leaves out.
  const text = Formatter.format(question)
  const found = answers.get(text)
  if (found !== undefined && same(found.question, question)) return found.answer
  const answer = runUncached(subject, step, [data])
  if (answers.size === MAX_KNOWN) answers.clear()
  answers.set(text, { question, answer })
  return answer
}

/** The most runs of one query that `searchMixtures` spends. */
const MAX_MIXTURES = 200

/** Whether a query gives this answer when each of its reads sees any one of the states. */
export const searchMixtures = (
  subject: Subject,
  step: CallStep,
  states: ReadonlyArray<unknown>,
  answer: Answer,
): "found" | "none" | "undecided" => {
  // The choices of the run before, which count up as the digits of an odometer do.
  const digits: Array<{ index: number; readonly count: number }> = []
  for (let runs = 0; runs < MAX_MIXTURES; runs++) {
    let place = 0
    const choose = (count: number) => Math.min((digits[place++] ??= { index: 0, count }).index, count - 1)
    if (sameAnswer(answer, runUncached(subject, step, states, choose))) return "found"
    while (digits.length > 0 && ++digits.at(-1)!.index === digits.at(-1)!.count) digits.pop()
    if (digits.length === 0) return "none"
  }
  return "undecided"
}
