import { type Store, StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
import { type Items, intercept } from "../intercept.ts"
import type { Wire } from "./wire.ts"
import type { World } from "./world.ts"

const message = "the simulated store refuses the call"
const failures = { shard: new StoreError({ message, transient: true }), whole: new StoreError({ message }) }

/** The same namespace, which answers with an error where a node's wire says so. A batch is refused item by item. */
export const refusing = (namespace: Store.Namespace, wire: Wire, { loop, seen }: World): Store.Namespace => {
  const errorFor = (item: Items[number]) => {
    const refusal = wire.refusalOf(item, loop.now)
    seen.refusal ||= refusal !== undefined
    return refusal && failures[refusal.ids ? "shard" : "whole"]
  }
  const itemByItem =
    <I, A>(
      call: (inputs: ReadonlyArray<I>) => Effect.Effect<ReadonlyArray<A | StoreError>, StoreError>,
      itemOf: (input: I) => Items[number],
    ): typeof call =>
    (inputs) =>
      Effect.suspend(() => {
        const errors = inputs.map((input) => errorFor(itemOf(input)))
        let next = 0
        return Effect.map(call(inputs.filter((_, index) => errors[index] === undefined)), (answers) =>
          errors.map((error) => error ?? answers[next++]!),
        )
      })
  const whole = intercept(namespace, (call, items) =>
    Effect.suspend(() => {
      const error = errorFor(items()[0]!)
      return error ? Effect.fail(error) : call
    }),
  )
  return {
    ...whole,
    // Each step of a change is a call of its own, so that it can fail alone.
    filter: { ...whole.filter, addsWithChanges: undefined },
    read: itemByItem(namespace.read, (key) => ({ name: "read", key })),
    readStamps: itemByItem(namespace.readStamps, (key) => ({ name: "readStamps", key })),
    apply: itemByItem(namespace.apply, ({ _tag, key }) => ({ name: _tag, key })),
  }
}
