import { AsyncLocalStorage } from "node:async_hooks"
import { getEventListeners } from "node:events"
import { scheduler } from "node:timers/promises"
import { SeawallError } from "@seawall/promise"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { errorOf, held, latch, open, range } from "./support.ts"

/** Puts the test on virtual time, and gives what lets that pass. */
const virtualTime = () => {
  // Effect has taken hold of the real `hrtime` by now.
  const monotonic = vi.spyOn(process.hrtime, "bigint").mockImplementation(() => BigInt(Date.now()) * 1_000_000n)
  vi.useFakeTimers()
  onTestFinished(() => void (vi.useRealTimers(), monotonic.mockRestore()))
  const rest = async () => {
    for (let turn = 0; turn < 10; turn++) await scheduler.yield()
  }
  return async (millis) => {
    for (let left = millis; left > 0; left -= 100) await rest().then(() => vi.advanceTimersByTime(Math.min(left, 100)))
    await rest()
  }
}

describe("members", () => {
  it("each does what the Effect cache's does", async () => {
    let round = 0
    const items = open().cache({ load: (id) => `${id}.${++round}` })
    expect(await items.getSuccess(1)).toBeUndefined()
    expect([await items.get(1), await items.get(1), await items.getSuccess(1)]).toEqual(["1.1", "1.1", "1.1"])
    expect(await items.getMany(new Set([2, 1]))).toEqual(["2.2", "1.1"])
    expect([await items.refresh(1), await items.get(1)]).toEqual(["1.3", "1.3"])
    await items.set(1, "set")
    expect(await items.get(1)).toBe("set")
    for (const change of [
      () => items.invalidate(1),
      () => items.invalidateMany([1]),
      () => items.invalidateAll(),
      () => items.expire(1),
      async () => expect(await items.write(1, async () => "saved")).toBe("saved"),
      () => items.writeMany([1], () => {}),
    ]) {
      await change()
      const before = round
      expect(await items.get(1)).toBe(`1.${before + 1}`)
    }
    expect(await items.stats()).toMatchObject({ loads: 9, misses: 8 })
  })

  it("the misses of one tick are one call of loadMany, whose keys may come back as a driver gives them", async () => {
    const loadMany = vi.fn(async (ids) => new Map(ids.filter((id) => id < 3).map((id) => [`${id}`, id * 10])))
    const items = open().cache({ loadMany })
    expect(await Promise.all([items.get(1), items.getMany([2, 3])])).toEqual([10, [20, undefined]])
    expect(await items.getMany([3, 2, 1])).toEqual([undefined, 20, 10])
    expect(loadMany.mock.calls.map(([ids]) => ids)).toEqual([[1, 2, 3]])
  })

  it("tags come from the option and from the load, and an inner get is a dependency", async () => {
    const { seawall, cache } = open()
    let round = 0
    const inner = cache({ name: "inner", load: () => 0 })
    const items = cache({
      tags: (_, id) => [`item:${id}`],
      load: async (_, { tag }) => (tag("added"), await inner.get("a"), ++round),
    })
    const seen = [await items.get(1), await items.get(1)]
    for (const tag of ["other", "item:1", "added"])
      seen.push(await seawall.tags.invalidate(tag).then(() => items.get(1)))
    seen.push(await inner.invalidate("a").then(() => items.get(1)))
    expect(seen).toEqual([1, 1, 1, 2, 3, 4])
  })

  it("a load can keep its value out, and can make a get that it does not depend on", async () => {
    const { cache } = open()
    let round = 0
    const token = cache({ name: "token", load: () => "t" })
    const items = cache({
      load: async (id, { signal, untracked, keepOutOfStore }) => {
        if (id === 2) keepOutOfStore()
        return `${await untracked(() => token.get("a", { signal }))}${++round}`
      },
    })
    await items.get(1)
    await token.invalidateAll()
    expect([await items.get(1), await items.get(2), await items.get(2)]).toEqual(["t1", "t2", "t3"])
  })

  it("inside a transaction, a changed key is not stored until the end", async () => {
    const { seawall, cache } = open()
    let committed = "old"
    const items = cache({ load: () => committed })
    const result = await seawall.transaction(async () => {
      await scheduler.yield()
      await items.invalidate(1)
      await items.write(2, () => items.invalidate(3))
      expect(await items.getMany([1, 2, 3])).toEqual(["old", "old", "old"])
      committed = "new"
      return "done"
    })
    expect([result, ...(await items.getMany([1, 2, 3]))]).toEqual(["done", "new", "new", "new"])
  })

  it("metrics are Prometheus's text, and each Seawall has its own", async () => {
    const [one, other] = [open(), open()]
    await one.cache({ load: () => 1 }).get(1)
    expect(one.seawall.metrics()).toContain('seawall_loads_total{cache="item"} 1')
    expect(other.seawall.metrics()).not.toContain("item")
  })
})

describe("strategies", () => {
  const names = (options) =>
    open()
      .cache({ load: () => 1, ...options })
      .strategies.map(({ name }) => name)

  it("the mutex, jitter and the null sentinel are on unless they are turned off", () => {
    expect(names({})).toEqual(["distributedMutex", "jitter", "nullSentinel"])
    expect(names({ distributedMutex: false, jitter: false, nullSentinel: false, localTier: undefined })).toEqual([])
  })

  it("each is an option of its own name", () => {
    const all = {
      sqlTracking: true,
      fallback: () => 0,
      earlyRefresh: { beta: 2 },
      audit: true,
      localTier: { ttl: "1m" },
      logicalExpiry: { staleFor: "1.5h" },
      bloom: { capacity: 10, keys: () => [] },
      distributedMutex: { lease: 500 },
      bulkhead: { concurrency: 1 },
      circuitBreaker: true,
      jitter: { by: "5s" },
      nullSentinel: { ttl: "10s" },
    }
    expect(names(all)).toEqual(Object.keys(all))
  })

  it.each([
    ["1h", 120_000],
    ["5s", 5_000],
    [() => "1h", 120_000],
  ])("under the ttl %s an absence is kept for %d ms, and null is a value", async (ttl, keptMs) => {
    const pass = virtualTime()
    const load = vi.fn((id) => (id === 1 ? undefined : null))
    const items = open().cache({ load, ttl, jitter: false })
    expect(await items.getMany([1, 2])).toEqual([undefined, null])
    vi.advanceTimersByTime(keptMs - 100)
    await items.get(1)
    expect(load).toHaveBeenCalledTimes(2)
    await pass(200)
    await items.get(1)
    expect(load).toHaveBeenCalledTimes(3)
  })

  it.each([
    async function* () {
      yield* range(3)
    },
    async () => ["1", "2", "3"],
  ])("a filter is filled from what its keys give", async (keys) => {
    const load = vi.fn((id) => id)
    const items = open().cache({ load, bloom: { capacity: 100, keys }, nullSentinel: false })
    for (let id = 100; (await items.get(id)) !== undefined; id++) await scheduler.yield()
    load.mockClear()
    expect([await items.getMany([2, 4]), load.mock.calls.length]).toEqual([[2, undefined], 1])
  })

  it("a fallback and a breaker's test are given what the caller would be", async () => {
    const thrown = new Error("down")
    const [judged, given] = [[], []]
    const items = open().cache({
      load: () => Promise.reject(thrown),
      circuitBreaker: { minimumCalls: 1, isFailure: (error) => judged.push(error) > 0 },
      fallback: async (id, error) => (given.push(error), -id),
    })
    expect([await items.get(1), await items.get(2)]).toEqual([-1, -2])
    expect([judged, given]).toEqual([[thrown], [thrown, expect.objectContaining({ code: "CIRCUIT_OPEN" })]])
  })
})

describe("errors", () => {
  it.each([new RangeError('Cache "mine": no'), "a text", undefined, { code: "23505" }])(
    "%o reaches the caller as it was thrown",
    async (thrown) => {
      const { seawall, cache } = open()
      const fail = () => {
        throw thrown
      }
      const inner = cache({ name: "inner", load: fail })
      const outer = cache({ load: (id) => inner.get(id) })
      for (const call of [
        () => inner.get(1),
        () => outer.get(1),
        () => inner.write(1, fail),
        () => seawall.transaction(fail),
      ]) {
        expect(await errorOf(call())).toBe(thrown)
      }
    },
  )

  it("each of Seawall's own has a code, and a message in this API's words", async () => {
    const pass = virtualTime()
    const { seawall, cache, logs } = open()
    const slow = cache({
      name: "lookup",
      load: () => new Promise(() => {}),
      loadTimeout: "1s",
      bulkhead: { concurrency: 1, queue: 0 },
    })
    const circle = cache({ name: "circle", load: (id, { signal }) => circle.get(id, { signal }) })
    const calls = [
      ["LOAD_TIMEOUT", slow.get(1), /^Cache "lookup": the load took longer than 1s/],
      ["OVERLOADED", slow.get(2), /1 loads are running/],
      ["INVALID_KEY", slow.get(undefined), /it is undefined/],
      ["INVALID_KEY", seawall.tags.invalidate("t".repeat(2_000)), /a tag may have at most/],
      ["INVALID_VALUE", slow.set(1, () => {}), /value is a function/],
      ["MISUSE", circle.get(1), /a load asked for its own key/],
      ["MISUSE", slow.write(1, Promise.resolve()), /takes a function/],
      ["INVALID_OPTION", slow.write(1, () => {}, { onStoreDown: "procede" }), /must be "fail" or "proceed"/],
      ["INVALID_OPTION", seawall.transaction(() => {}, { onUnconfirmd: () => {} }), /has no option/],
      ["MISUSE", slow.getMany("ab"), /takes a list/],
      ["MISUSE", seawall.tags.invalidate(undefined), /tag/],
      ["MISUSE", cache({ loadMany: async (ids) => ids }).get(1), /loadMany must give pairs/],
      ["MISUSE", cache({ name: "t", load: (_, { tag }) => tag({}) }).get(1), /tag/],
      ["MISUSE", cache({ load: () => 1, sqlTracking: true }).get(1), /needs seawall\.postgres/],
    ].map(([code, call, message]) => ({ code, message, error: errorOf(call) }))
    await pass(1_500)
    for (const { code, message, error } of calls) {
      expect(await error).toBeInstanceOf(SeawallError)
      expect(await error).toMatchObject({ code, message: expect.stringMatching(message) })
      logs.push((await error).message)
    }
    expect(logs.join("\n")).toContain("has not ended on its signal")
    expect(logs.filter((line) => line.includes("made twice"))).toEqual([expect.stringMatching(/^Cache "item"/)])
    expect(logs.filter((line) => /Effect|Schema|Layer|fiber|interrupt|Tags\.|[^"]lookup/.test(line))).toEqual([])
  })

  it.each([
    [{ ttl: "30" }, /ttl must be a duration .* with its unit/],
    [{ tll: "30m" }, /has no option "tll"/],
    [{ localTier: { max: 5 } }, /localTier has no option "max"\. It has capacity/],
    [{ localTier: { capacity: 0 } }, /^Cache "item": localTier: capacity must be/],
    [{ bulkhead: true }, /^Cache "item": bulkhead: concurrency must be/],
    [{ bloom: { capacity: 5, keys: [1] } }, /keys must be a function/],
    [{ version: undefined }, /needs a schema as value, or else a version/],
    [{ value: {} }, /a Standard Schema/],
    [{ load: undefined }, /load must be a function/],
    [{ loadMany: () => [] }, /not both/],
    [{ name: "" }, /^seawall\.cache: name/],
  ])("the option %o is refused at once", (options, message) => {
    const refusal = expect.objectContaining({ code: "INVALID_OPTION", message: expect.stringMatching(message) })
    expect(() => open().cache({ load: () => 1, ...options })).toThrow(refusal)
  })

  it.each([
    [{ store: undefined }, /is undefined\. Is a variable/],
    [{ store: " " }, /is empty/],
    [{ store: "https://me:hunter2@example.com" }, /URL/],
    [{ store: { host: "localhost", password: "hunter2" } }, /give the URL/],
    [{ store: { url: "redis://localhost", pasword: "hunter2" } }, /no option "pasword"/],
    [{ store: "redis://localhost", timeout: "soon" }, /^createSeawall: timeout/],
    [{ logger: {} }, /logger\.info must be a function/],
  ])("createSeawall refuses %o, and quotes no password", (options, message) => {
    expect(() => open(options)).toThrow(
      expect.objectContaining({ code: "INVALID_OPTION", message: expect.stringMatching(message) }),
    )
    expect(() => open(options)).not.toThrow(/hunter2/)
  })
})

describe("a load that ignores its signal", () => {
  it.each(["load", "loadMany"])("and takes three timeouts is not run twice at once, as a %s", async (kind) => {
    const pass = virtualTime()
    const [signals, state] = [[], { running: 0, most: 0 }]
    const items = open().cache({
      loadTimeout: "1s",
      [kind]: async (_, { signal }) => {
        state.most = Math.max(state.most, ++state.running)
        if (signals.push(signal) === 1) await new Promise((resolve) => setTimeout(resolve, 3_000))
        state.running--
        return [[1, "value"]]
      },
    })
    const outcomes = []
    for (let second = 0; second < 8; second++) {
      outcomes.push(
        items.get(1).then(
          () => "value",
          ({ code }) => code,
        ),
      )
      await pass(500)
    }
    expect([state.most, signals.map(({ aborted }) => aborted)]).toEqual([1, [true, false]])
    expect([await outcomes[0], await outcomes.at(-1)]).toEqual(["LOAD_TIMEOUT", "value"])
  })

  it.each(["load", "loadMany"])("and never settles holds up its key for ten timeouts, as a %s", async (kind) => {
    const pass = virtualTime()
    const load = vi.fn(() => [[1, "value"]]).mockImplementationOnce(() => new Promise(() => {}))
    const items = open().cache({ loadTimeout: "1s", [kind]: load })
    const first = errorOf(items.get(1))
    await pass(9_700)
    const late = items.get(1)
    await pass(200)
    expect([(await first).code, load.mock.calls.length]).toEqual(["LOAD_TIMEOUT", 1])
    await pass(200)
    expect([String(await late), load.mock.calls.length]).toEqual([expect.stringContaining("value"), 2])
  })

  it("does not hold up close, which waits for a write under way", async () => {
    const { seawall, cache } = open()
    const [started, mutation] = [latch(), held(() => "saved")]
    const items = cache({ load: (_, { signal }) => new Promise(() => started.open(signal)) })
    const [get, write] = [errorOf(items.get(1)), items.write(2, mutation.load)]
    await Promise.all([started.opened, mutation.reached])
    const closed = seawall.close()
    await scheduler.yield()
    mutation.release()
    await closed
    expect([await write, (await get).code, (await started.opened).aborted]).toEqual(["saved", "CLOSED", true])
    for (const call of [items.get(2), items.invalidate(2), cache({ load: () => 1 }).get(1)]) {
      expect((await errorOf(call)).code).toBe("CLOSED")
    }
  })
})

describe("async context", () => {
  it("a load sees no caller's, and a mutation and a fallback see their own caller's", async () => {
    const tenant = new AsyncLocalStorage()
    onTestFinished(() => tenant.disable())
    const seen = []
    const { cache } = tenant.run("maker", open)
    const items = tenant.run("maker", cache, {
      load: async () => Promise.reject(seen.push(tenant.getStore())),
      fallback: () => tenant.getStore(),
    })
    const as = (name) =>
      tenant.run(name, async () => [
        await items.get(1),
        await items.write(1, () => tenant.getStore()),
        tenant.getStore(),
      ])
    expect(await Promise.all([as("oak"), as("elm")])).toEqual([Array(3).fill("oak"), Array(3).fill("elm")])
    expect(new Set(seen)).toEqual(new Set([undefined]))
  })

  it.each([
    ["stored with its own dependency, given the signal", true],
    ["never stored with another's, given no signal", false],
  ])("behind a queue that mixes contexts, a value is %s", async (_, passes) => {
    const { cache, logs } = open()
    const rows = { 1: "old", 2: "old" }
    let jobs = []
    const queued = (job) =>
      new Promise((resolve) => {
        if (jobs.push(() => resolve(job())) === 1) scheduler.yield().then(() => jobs.splice(0).forEach((run) => run()))
      })
    const inner = cache({ name: "inner", load: (id) => rows[id] })
    const outer = cache({ load: (id, { signal }) => queued(() => inner.get(id, passes ? { signal } : {})) })
    await outer.getMany([1, 2])
    expect(await outer.getSuccess(2)).toBe(passes ? "old" : undefined)
    await inner.write(2, () => (rows[2] = "new"))
    expect(await outer.get(2)).toBe("new")
    expect(logs).toEqual(passes ? [] : [expect.stringMatching(/a get with no signal .* Pass the load's signal/)])
  })

  it("a signal keeps no listener, and one that has aborted starts no load", async () => {
    const load = vi.fn(() => 1)
    const items = open().cache({ load })
    const { signal } = new AbortController()
    await items.get(1, { signal })
    expect(await errorOf(items.get(2, { signal: AbortSignal.abort("gone") }))).toBe("gone")
    expect([getEventListeners(signal, "abort"), load.mock.calls.length]).toEqual([[], 1])
  })
})
