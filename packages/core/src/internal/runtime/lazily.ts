import type * as Effect from "effect/Effect"
import * as Effectable from "effect/Effectable"
import type * as Fiber from "effect/Fiber"

type Step<Input, A, E> = (input: Input, fiber: Fiber.Fiber<unknown, unknown>) => Effect.Effect<A, E>

interface Call extends Effect.Effect<unknown, unknown> {
  step: Step<never, unknown, unknown>
  input: unknown
}

function Call(this: Call, step: Call["step"], input: unknown) {
  this.step = step
  this.input = input
}
Call.prototype = Effectable.Prototype<Call>({
  label: "SeawallGet",
  evaluate(fiber) {
    return this.step(this.input as never, fiber)
  },
})

/**
 * The same as `(input) => Effect.withFiber((fiber) => step(input, fiber))`, in one small object and no closure. A local
 * hit is little more than this allocation.
 */
export const lazily =
  <Input, A, E>(step: Step<Input, A, E>) =>
  (input: Input): Effect.Effect<A, E> =>
    new (Call as unknown as new (step: Step<Input, A, E>, input: Input) => Effect.Effect<A, E>)(step, input)
