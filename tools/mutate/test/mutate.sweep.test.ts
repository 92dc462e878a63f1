import { afterAll, expect, test } from "vitest"
import { faults } from "../src/faults/index.ts"
import { Simulator } from "../src/Simulator.ts"
import { tryTest } from "../src/trial.ts"

const simulator = new Simulator()
afterAll(() => simulator.close())

const named = (name) => faults.find((fault) => fault.name === name)

/** Each fault, and the scenario that last caught it. A search starts there, and from the beginning only if that fails. */
test.each([
  ["a late joiner takes a Filled reply", 215],
  ["a commit ignores its lease's number", 1_296],
  ["an intent is never renewed", 410],
  ["a write succeeds after its intent lapsed", 82],
  ["one cancellation abandons the flight", 1],
  ["a transaction ends its intents early", 1],
  ["the local tier keeps a numeric key", 64],
  ["a stale entry is served past expiresAt", 126],
  ["the store is believed while an invalidation is owed", 94],
  ["a fill ignores held keys", 464],
  ["a thawed process believes that it is still cut off", 480],
])("the simulator catches that %s", async (name, after) => {
  const hunt = async (count, skip) => (await simulator.hunt(named(name), [1], count, skip))[0]
  const caught = (await hunt(after, after - 1)) ?? (await hunt(5_000, 0))
  expect(["freshness", "noFalseAbsence", "boundedAge", "isolation", "progress"]).toContain(caught?.by)
})

test("a change that breaks nothing is not caught, and one that the simulator does not run is refused", async () => {
  expect(await simulator.hunt(named("the feed wakes no waiter"), [1], 30)).toEqual([undefined])
  await expect(simulator.hunt(named("a late set is stored"), [1], 1)).rejects.toThrow("does not run")
})

test("a test is run with the fault in it, and one that is not there catches nothing", async () => {
  const file = "packages/core/test/protocol.test.ts"
  const verdicts = [
    await tryTest({ ...named("a commit ignores its lease's number"), test: `${file} > a commit names its grant` }),
    await tryTest({ ...named("the feed wakes no waiter"), test: file }),
    await tryTest({ ...named("a commit ignores its lease's number"), test: `${file} > no title (of these)` }),
  ]
  expect(verdicts).toMatchObject([
    { _tag: "Test", finding: expect.stringContaining("a commit names its grant") },
    { _tag: "Missed", finding: `${file} passes` },
    { _tag: "Missed", finding: expect.stringContaining("no such test") },
  ])
})
