import { withLocalTier } from "@seawall/core"
import { Effect, Fiber } from "effect"
import { expect } from "vitest"
import { after, makeTable, node, none, scenario, some, start } from "../support.ts"

const setUp = Effect.fnUntraced(function* () {
  const table = makeTable()
  const pipeline = table.pipeline().pipe(withLocalTier())
  const [reader, writer] = [yield* node(pipeline), yield* node(pipeline)]
  return { table, reader, write: (value) => writer.write("a", table.update("a", value)) }
})

scenario("cut off, no copy lags by more than 2 seconds, be it from before the cut or after", function* () {
  const { reader, write } = yield* setUp()
  yield* reader.get("a")
  reader.cutOff()
  for (const [old, next] of [
    ["v1", "v2"],
    ["v2", "v3"],
  ]) {
    yield* Effect.andThen(write(next), after(1_999))
    expect(yield* reader.get("a")).toEqual(some(old))
    yield* after(1)
    expect(yield* reader.get("a")).toEqual(some(next))
  }
})

scenario("the 2 seconds of an earlier copy count from the feed's last word, and not from the cut", function* () {
  const { reader, write } = yield* setUp()
  yield* reader.get("a")
  reader.link.deaf = true
  reader.link.emit({ _tag: "Link", reachable: true, trustedUntil: 2_000 })
  yield* Effect.andThen(write("v2"), after(1_500))
  reader.cutOff()
  yield* after(500)
  expect(yield* reader.get("a")).toEqual(some("v2"))
})

scenario("those of a copy that is loaded while cut off count from the start of its load", function* () {
  const { table, reader, write } = yield* setUp()
  reader.cutOff()
  yield* after(5_000)
  table.latency = 1_500
  yield* start(reader.get("a"))
  yield* Effect.andThen(write("v2"), after(1_500))
  expect(yield* reader.getSuccess("a")).toEqual(some(some("v1")))
  yield* after(500)
  expect(yield* reader.getSuccess("a")).toEqual(none)
})

scenario("cut off, a hot key costs one load each 2 seconds, though gets go on coming during each", function* () {
  const { table, reader } = yield* setUp()
  reader.cutOff()
  yield* after(5_000)
  table.latency = 300
  const gets = yield* Effect.replicateEffect(Effect.tap(start(reader.get("a")), after(100)), 100)
  expect(new Set((yield* Fiber.joinAll(gets)).map(({ value }) => value))).toEqual(new Set(["v1"]))
  expect(table.loads).toBe(5)
})

scenario("cut off, a get that follows this process's own change takes nothing from an earlier load", function* () {
  const { table, reader } = yield* setUp()
  reader.cutOff()
  table.latency = 300
  yield* start(reader.get("a"))
  table.latency = 0
  yield* Effect.andThen(table.update("a", "v2"), start(Effect.exit(reader.invalidate("a"))))
  const later = yield* start(reader.get("a"))
  yield* after(300)
  expect(yield* Fiber.join(later)).toEqual(some("v2"))
})
