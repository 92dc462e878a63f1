/** The chaos runs of `pnpm mutate`. A run is judged at its end, so these are short, and each has one kind of fault. */
import { Effect } from "effect"
import { expect, test } from "vitest"
import { runChaos } from "../../acceptance/src/chaos/run.ts"

test.each([
  ["snapshot", [1, 2, 3, 4]],
  ["late", [1, 2]],
])("%s", async (only, seeds) => {
  for (const seed of seeds) {
    const { struck, breaches } = await Effect.runPromise(runChaos({ topology: "single", seconds: 5, seed, only }))
    expect(struck).not.toEqual([])
    for (const { law, message } of breaches) expect.fail(`BROKEN: ${law}. ${message}`)
  }
})
