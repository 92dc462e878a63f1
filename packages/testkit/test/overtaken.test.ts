import { Strategy } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect, Option } from "effect"
import { expect, test } from "vitest"

const get = (at, loadMs = 0) => ({ at, do: "get", node: "A", keys: ["x"], loadMs })
const steps = (loadMs) => [get(0, loadMs), get(50), { at: 100, do: "write", node: "A", keys: ["x"] }, get(200)]
const outcomes = async (scenario, options) => {
  const { calls } = await Effect.runPromise(Laws.replay({ nodes: ["A"], ...scenario }, options))
  return calls.flatMap(({ member, outcome }) => (member === "get" ? [outcome.answers?.[0] ?? outcome.error] : []))
}

test("a timeout does not go to a get that began after a write", async () => {
  expect(await outcomes({ steps: steps(5_000), loadTimeoutMs: 2_500 }, {})).toEqual(["LoadTimeout", "LoadTimeout", 2])
})

test("the error of a row that cannot be encoded does not go to a get that began after its repair", async () => {
  const spoil = (value) => (Option.contains(value, "x@1") ? Option.some(1) : value)
  const hooks = Effect.succeed({ load: (next) => (key) => Effect.map(next(key), spoil) })
  const options = { pipeline: Strategy.make({ name: "spoil", hooks }), laws: [Laws.freshness] }
  expect(await outcomes({ steps: steps(500) }, options)).toEqual(["InvalidValue", "InvalidValue", 2])
})
