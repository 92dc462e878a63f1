import { Store, withAudit, withLocalTier } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect } from "effect"
import { describe, expect, test } from "vitest"

const call = (at, member, node, more = {}) => ({ at, do: member, node, keys: ["x"], ...more })
const replay = (scenario, options = {}) => Laws.replay({ nodes: ["A", "B"], ...scenario }, options)
const passes = (scenario, options?) => Effect.runPromise(replay(scenario, options))
const breaks = (scenario, options?) => Effect.runPromise(Effect.flip(replay(scenario, options)))
const gets = ({ calls }) =>
  calls.filter(({ member, nested }) => member.startsWith("get") && !nested).map(({ outcome }) => outcome)

/** A store on which a stamp that has been read once never goes. */
const forgiving = (store) => ({
  open: (cache, onEvent) =>
    Effect.map(store.open(cache, onEvent), (namespace) => {
      const known = new Map()
      const keep = (keys) => (tokens) =>
        keys.map((key, index) => known.get(key) ?? known.set(key, tokens[index]).get(key))
      return { ...namespace, readStamps: (keys) => Effect.map(namespace.readStamps(keys), keep(keys)) }
    }),
})

describe.each([true, undefined])("with tagsFunction: %s", (tagsFunction) => {
  const tagged = (steps) => ({ recipes: [{ key: "x", tags: ["y"] }], tagsFunction, steps })
  const change = call(100, "write", "B", { cache: "tags", keys: ["y"] })
  const y = (answer) => [[{ key: "y", answer, tag: true }]]

  test("a load that a tag's change overtook is not served afterwards", async () => {
    const history = await passes(
      tagged([call(0, "get", "A", { loadMs: 200 }), change, call(150, "get", "A"), call(500, "get", "B")]),
    )
    expect(gets(history).map(({ parts }) => parts)).toEqual([y(1), y(2), y(2)])
    expect(gets(history).at(-1).tiers).toEqual(["store"])
  })

  test("a value that outlives its tag breaks freshness, and the timeline shows the tag", async () => {
    const steps = [call(0, "get", "A"), call(50, "get", "A"), change, call(150, "get", "A")]
    const { finding, timeline } = await breaks(tagged(steps), { store: forgiving })
    expect(finding).toBe(
      "A's get(x) returned v1, made with tag y v1, but B's tags.write(y) of v2 had succeeded 50 ms before it began.",
    )
    expect(timeline).toContain("invalidates tag y for B")
  })

  test("a local copy may miss another node's change of a tag only for the feed's delay", async () => {
    const deaf = (store) => ({ open: (cache, onEvent) => store.open(cache, cache === Store.TAGS ? () => {} : onEvent) })
    const options = { pipeline: withLocalTier(), store: deaf }
    const readAt = (at) => ({ ...tagged([call(10, "get", "A"), change, call(at, "get", "A")]), feedMs: 8 })
    expect(gets(await passes(readAt(105), options)).at(-1)).toMatchObject({ tiers: ["local"], parts: y(1) })
    expect((await breaks(readAt(200), options)).law).toBe("freshness")
  })
})

test("a row that appears two levels down breaks noFalseAbsence if the top does not follow", async () => {
  const recipes = [
    { key: "x", uses: ["z"] },
    { cache: "second", key: "x", uses: ["x"] },
  ]
  const top = (at) => call(at, "get", "A", { cache: "second" })
  const scenario = {
    recipes,
    steps: [top(0), top(50), call(100, "write", "B", { keys: ["z"], writer: true }), top(150)],
  }
  await passes(scenario)
  const { law, finding } = await breaks(scenario, { store: forgiving })
  expect([law, finding]).toEqual([
    "noFalseAbsence",
    expect.stringContaining("made with z absent, but B's inner.write(z)"),
  ])
})

test("a replica that lags needs a hold", async () => {
  const steps = [call(0, "write", "B"), call(100, "get", "A"), call(900, "get", "A")]
  expect(gets(await passes({ steps, replicaLagMs: 500, holdMs: 600 })).map(({ answers }) => answers)).toEqual([
    [1],
    [2],
  ])
  expect((await breaks({ steps, replicaLagMs: 500 })).law).toBe("freshness")
})

test("a bad key of a batch fails alone, and getSuccess finds only what is cached", async () => {
  const steps = [
    call(0, "get", "A", { lookup: "fails" }),
    call(0, "get", "A", { keys: ["y"] }),
    call(10, "getSuccess", "B"),
    call(20, "get", "A"),
    call(30, "getSuccess", "B"),
  ]
  const ends = gets(await passes({ steps }, { batched: true })).map(({ answers, error }) => answers ?? error)
  expect(ends).toEqual(["lookup", [1], [], [1], [1]])
})

test("an audit's finding needs an unannounced edit or a fault", async () => {
  const steps = [call(0, "get", "A"), { at: 10, do: "edit", key: "x" }, call(20, "get", "A"), call(2_000, "get", "A")]
  const history = await passes({ steps }, { pipeline: withAudit({ rate: 1 }) })
  expect(history.staleFound).toBe(1)
  const quiet = await passes({ steps: steps.toSpliced(1, 1) }, { pipeline: withAudit({ rate: 1 }) })
  expect(quiet.staleFound).toBe(0)
  expect(Laws.judge({ ...quiet, staleFound: 1 }).map(({ law }) => law)).toEqual(["freshness"])
})

test("a step is refused that asks of the tags what they lack", async () => {
  await expect(passes({ steps: [call(0, "set", "A", { cache: "tags" })] })).rejects.toThrow("for tags")
})
