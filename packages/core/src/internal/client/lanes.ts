import * as Effect from "effect/Effect"
import * as Bloom from "../../store/Bloom.ts"
import { type Namespace, StoreError } from "../../store/CacheStore.ts"
import type { Operation, Reply } from "../../store/Protocol.ts"
import { makePacer, type Pacer } from "../runtime/pacer.ts"
import type { Runtime } from "../runtime/runtime.ts"
import { makeBatcher, type BatcherOptions } from "./batcher.ts"

/** Sends an operation, made at the last moment, and calls back with its answer. */
export type Lane = (operation: () => Operation, done: (reply: Reply | StoreError) => void) => void

/** The batched ways into one namespace. Each kind of call queues apart, so a burst of one does not starve the others. */
export interface Lanes {
  readonly claims: Lane
  readonly renewals: Lane
  /** Commits and releases. */
  readonly endings: Lane
  readonly changes: Lane
  /** Spares the changes so far the wait for the tick's end, unless others are on their way. */
  readonly hurryChanges: () => void
  /** Runs the work that lies between a grant and its ending. */
  readonly pace: Pacer["pace"]
  readonly addToFilter: (id: string, holdMs: number, done: (error: StoreError | undefined) => void) => void
  readonly testFilter: (id: string, done: (answer: boolean | undefined | StoreError) => void) => void
}

class Call<Input, Output> {
  readonly input: Input
  readonly done: (output: Output | StoreError) => void

  constructor(input: Input, done: (output: Output | StoreError) => void) {
    this.input = input
    this.done = done
  }
}

const settle = <Output>(call: Call<unknown, Output>, output: Output | StoreError) => call.done(output)

export const makeLanes = (runtime: Runtime, namespace: Namespace): Lanes => {
  const { filter } = namespace
  const immediate = () => namespace.immediate === true

  const batcher = (options: Pick<BatcherOptions<never, never>, "immediate" | "early" | "paused" | "onAnswer">) =>
    makeBatcher<Call<() => Operation, Reply>, Reply>(runtime, {
      ...options,
      send: (calls) => namespace.apply(calls.map((call) => call.input())),
      settle,
    })
  const lane =
    ({ submit }: ReturnType<typeof batcher>): Lane =>
    (input, done) =>
      submit(new Call(input, done))

  // Claims always wait for the tick's end, so that callers who start together share the load that follows. They also
  // wait while earlier grants do: a claim that is not sent holds no lease, and so cannot lose one.
  const claims = batcher({ paused: () => endings.isBehind() || pacer.isBehind() })
  const endings: ReturnType<typeof batcher> = batcher({ immediate, early: true, onAnswer: claims.resume })
  const changes = batcher({ immediate })
  const pacer: Pacer = makePacer(runtime, claims.resume)

  const add = makeBatcher<Call<readonly [id: string, holdMs: number], undefined>, undefined>(runtime, {
    send: (calls) =>
      Effect.as(
        filter.add(
          calls.map((call) => Bloom.fingerprint(call.input[0])),
          Math.max(...calls.map((call) => call.input[1])),
        ),
        calls.map(() => undefined),
      ),
    settle,
    immediate,
  })

  const test = makeBatcher<Call<string, boolean | undefined>, boolean | undefined>(runtime, {
    send: (calls) => {
      const ids = [...new Set(calls.map((call) => call.input))]
      return Effect.map(filter.test(ids.map(Bloom.fingerprint)), (answers) => {
        const byId = new Map(answers?.map((answer, index) => [ids[index], answer]))
        return calls.map((call) => byId.get(call.input))
      })
    },
    settle,
    immediate,
  })

  return {
    claims: lane(claims),
    renewals: lane(batcher({ immediate })),
    endings: lane(endings),
    changes: lane(changes),
    hurryChanges: changes.sendIfIdle,
    pace: pacer.pace,
    addToFilter: (id, holdMs, done) => add.submit(new Call([id, holdMs] as const, done)),
    testFilter: (id, done) => test.submit(new Call(id, done)),
  }
}

/** Tells a store's failure from its answer. */
export const isStoreError = (value: unknown): value is StoreError => value instanceof StoreError

/** Why an operation was not accepted, if it was not. */
export const errorIn = (reply: Reply | StoreError | undefined): StoreError | undefined => {
  if (reply?._tag === "Accepted") return undefined
  return isStoreError(reply) ? reply : new StoreError({ message: "it gave an answer that the protocol does not have" })
}
