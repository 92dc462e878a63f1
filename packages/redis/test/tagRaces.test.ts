import { Effect, Fiber } from "effect"
import { describe, expect } from "vitest"
import { logOf, raising, stampOf, statOf, untilGives, withShops } from "./shops.ts"
import { eventually, scenario, shared } from "./support.ts"

const untilHit = (shop, key) =>
  eventually(
    "a hit",
    Effect.gen(function* () {
      const before = yield* statOf(shop, "page", "storeHits")
      yield* shop.call("get", "page", key)
      return (yield* statOf(shop, "page", "storeHits")) > before
    }),
  )

describe.each(withShops)("on %s", (_, deploy) => {
  const together = shared(deploy({}, {}, {}, { skewMs: 300_000 }, { onlyWrites: true }))

  for (const skewMs of [0, 300_000]) {
    scenario(`a load that races its tag is never served afterwards, with clocks ${skewMs} ms apart`, function* () {
      const shops = (skewMs === 0 ? [0, 1, 2] : [0, 1, 3]).map((index) => together.shops[index])
      for (const [turn, [holder, other, writer]] of [shops, shops.toReversed()].entries()) {
        for (const cache of ["page", "local", "stale"]) {
          const id = `${cache}${turn}-${skewMs}`
          const fork = (shop) => Effect.forkScoped(shop.call("get", cache, id))
          yield* holder.call("holdLookups")
          const early = yield* raising(holder, cache, "loads", fork(holder))
          yield* writer.call("writeTag", id, "v2")
          const joiner = yield* raising(holder, cache, "misses", fork(holder))
          const waiter = yield* raising(other, cache, "leaseWaits", fork(other))
          yield* holder.call("releaseLookups")
          expect(yield* Fiber.joinAll([early, joiner, waiter])).toEqual(["v1", "v2", "v2"])
          for (const shop of [...shops, ...shops]) expect(yield* shop.call("get", cache, id)).toBe("v2")

          // What is stored by now, be it fresh, stale or a local copy, goes with the next change.
          yield* writer.call("writeTag", id, "v3")
          expect(yield* writer.call("get", cache, id)).toBe("v3")
          if (cache === "local") yield* Effect.forEach([holder, other], (shop) => untilGives(shop, cache, id, "v3"))
          for (const shop of shops) expect(yield* shop.call("get", cache, id)).toBe("v3")
        }
      }
      expect(yield* statOf(shops[1], "local", "localHits")).toBeGreaterThan(0)
      expect(yield* statOf(shops[1], "stale", "staleHits")).toBeGreaterThan(0)
    })
  }

  scenario(
    "a writer that is killed after its COMMIT leaves nothing old, though a load outlasts its intent",
    function* () {
      const { shops, keys, start } = together
      const [slow, reader, writer] = [shops[0], shops[1], yield* start({ onlyWrites: true })]
      yield* reader.call("get", "local", "7/stored before")
      yield* Effect.all([writer.call("begin", "writeTag", "7", "v2"), writer.call("step"), writer.call("step")])
      expect(yield* reader.call("get", "page", "7/loaded during")).toBe("v1")
      yield* slow.call("holdLookups")
      const outlasting = yield* raising(slow, "page", "loads", Effect.forkScoped(slow.call("get", "page", "7/slow")))
      yield* Effect.andThen(writer.call("step"), writer.kill)

      expect(yield* reader.call("get", "page", "7/loaded during")).toBe("v2")
      yield* untilGives(reader, "local", "7/stored before", "v2")
      yield* eventually(
        "the intent to expire",
        Effect.map(keys(`${stampOf(7)}:lease`), ({ length }) => length === 0),
      )
      yield* slow.call("releaseLookups")
      expect([yield* Fiber.join(outlasting), yield* reader.call("get", "page", "7/slow")]).toEqual(["v1", "v2"])
      yield* untilHit(reader, "7/slow")
    },
  )

  scenario("a change or an insert at the bottom of three caches reaches the top, from a mere writer", function* () {
    const [reader, writer] = [together.shops[0], together.shops[4]]
    for (const [before, after] of [
      ["absent", "v1"],
      ["v1", "v2"],
    ]) {
      yield* raising(reader, "top", "localHits", Effect.replicateEffect(untilGives(reader, "top", "a", before), 3))
      yield* writer.call("writeRow", "a", after)
      yield* untilGives(reader, "top", "a", after)
    }
    expect(yield* statOf(reader, "top", "loads")).toBe(3)
  })

  scenario(
    "a server that loses a tag's change, in its stamp or in its log, brings no old value back",
    function* () {
      const { shops, lose } = together
      const [slow, reader, writer] = [shops[0], shops[1], shops[4]]
      for (const [id, key] of [
        ["9", stampOf(9)],
        ["8", logOf(8)],
      ]) {
        yield* untilHit(reader, `${id}/stored`)
        yield* slow.call("holdLookups")
        const racing = yield* raising(
          slow,
          "page",
          "loads",
          Effect.forkScoped(slow.call("get", "page", `${id}/racing`)),
        )
        yield* lose(key, writer.call("writeTag", id, "v2"))
        expect(yield* reader.call("get", "page", `${id}/stored`)).toBe("v2")
        for (const probe of ["a", "b", "c", "d", "e", "f"]) yield* untilHit(reader, probe)
        yield* Effect.andThen(slow.call("releaseLookups"), Fiber.join(racing))
        for (const page of ["stored", "racing"]) {
          expect(yield* reader.call("get", "page", `${id}/${page}`)).toBe("v2")
          yield* untilHit(reader, `${id}/${page}`)
        }
      }
    },
    120_000,
  )
})
