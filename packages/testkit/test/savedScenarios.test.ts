// A scenario that was saved keeps its meaning, whatever the engine sends to the store as it starts.
import { Strategy } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect, Random } from "effect"
import { expect, test } from "vitest"

const replay = (steps, options = {}) => Effect.runPromise(Laws.replay({ nodes: ["A", "B"], steps }, options))

test("each node's Random follows from the scenario's seed alone", async () => {
  const draws: Array<number> = []
  const hooks = Effect.map(Random.nextInt, (draw) => (draws.push(draw), {}))
  const keyless = (store) => ({
    open: (cache, onEvent) =>
      Effect.map(store.open(cache, onEvent), (namespace) => ({ ...namespace, apply: () => Effect.succeed([]) })),
  })
  await replay([], { pipeline: Strategy.make({ name: "draw", hooks }) })
  await replay([], { pipeline: Strategy.make({ name: "draw", hooks }), store: keyless })
  expect(draws).toHaveLength(4)
  expect(draws.slice(0, 2)).toEqual(draws.slice(2))
})

test("a mishap that waits for a node's next call outlasts its restart", async () => {
  const { store } = await replay([
    { at: 0, do: "crash", node: "A", ms: 100 },
    { at: 50, do: "loseRequest", node: "A", skip: 0 },
    { at: 1_000, do: "get", node: "A", keys: ["x"] },
  ])
  // The get's read is lost, so it loads without the store.
  expect(store).toEqual([])
})
