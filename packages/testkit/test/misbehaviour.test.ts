import { Strategy } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect } from "effect"
import { expect, test } from "vitest"

const check = (strategy) =>
  Effect.runPromise(Laws.check({ pipeline: Strategy.make({ name: "own", ...strategy }), runs: 10 }))

/** Sheds loads past two at once. `release` says after which ends a permit is given back. */
const shedder = (release) => ({
  options: { mayRefuse: true },
  hooks: Effect.sync(() => {
    let taken = 0
    const load = (next) => (key) =>
      Effect.suspend(() =>
        taken >= 2
          ? Effect.fail("full")
          : (taken++,
            release(
              next(key),
              Effect.sync(() => taken--),
            )),
      )
    return { load }
  }),
})

test("a strategy that may refuse must load again after a quiet time", async () => {
  expect((await check(shedder(Effect.ensuring))).runs).toBe(10)
  await expect(check(shedder(Effect.tap))).rejects.toThrow("A strategy with mayRefuse must recover")
  const unlessInterrupted = (load, release) => Effect.tapError(Effect.tap(load, release), () => release)
  await expect(check(shedder(unlessInterrupted))).rejects.toThrow("must recover")
})

test("a changed hook that throws ends the check", async () => {
  const changed = () => {
    throw new Error("boom")
  }
  await expect(check({ hooks: Effect.succeed({ changed }) })).rejects.toThrow('strategy "own" threw: Error: boom')
})
