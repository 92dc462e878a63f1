import { Protocol, Slot } from "@seawall/core"
import { expect, it } from "vitest"

const slot = (value, version = "v", expiresAt = 1e6) =>
  Slot.make(version, { freshUntil: expiresAt, expiresAt, loadMs: 0 }, JSON.stringify(value))

const makeKey = () => {
  let number = 0
  const key = {
    state: {},
    now: 0,
    announced: [],
    run: (operation) => {
      const step = Protocol.step(key.state, { key: "k", ...operation }, { now: key.now, number: (number += 10) })
      key.state = step.state
      if (step.announcement) key.announced.push(step.announcement._tag)
      return step.reply
    },
    claim: (owner, more) => ({
      owner,
      ...key.run({ _tag: "Claim", owner, leaseMs: 100, version: "v", wait: true, ...more }),
    }),
    commit: ({ owner, number }, value, more) =>
      key.run({ _tag: "Commit", owner, number, version: "v", slot: slot(value), ttlMs: 1000, ...more })._tag,
    invalidate: (intent) => key.run({ _tag: "Invalidate", intent }),
    values: () => JSON.parse(key.state.entry?.text ?? "[]").map(({ value }) => value),
  }
  return key
}

it("a commit names its grant, so a delayed claim that is granted again gives the old load no right", () => {
  const key = makeKey()
  const first = key.claim("a")
  key.now = 100
  key.invalidate()
  expect(key.claim("a").number).toBeGreaterThan(first.number)
  expect(key.commit(first, "old")).toBe("Refused")
  expect(key.values()).toEqual([])
})

it("only the holder renews, releases or commits", () => {
  const key = makeKey()
  const { number } = key.claim("a")
  expect(key.run({ _tag: "Renew", owner: "b", number, leaseMs: 500 })._tag).toBe("Refused")
  expect(key.run({ _tag: "Release", owner: "b", number })._tag).toBe("Refused")
  expect(key.commit({ owner: "b", number }, "x")).toBe("Refused")
  expect(key.claim("b")).toMatchObject({ _tag: "Busy", number, remainingMs: 100 })
})

it("an invalidation voids the lease and leaves it held", () => {
  const key = makeKey()
  const grant = key.claim("a")
  key.invalidate()
  expect(key.claim("b")._tag).toBe("Busy")
  expect(key.claim("a")).toEqual({ ...grant, voided: true })
  expect(key.commit(grant, "old")).toBe("Refused")
  expect(key.claim("b")._tag).toBe("Granted")
})

it("leases are born void until the last of two overlapping writes has ended", () => {
  const key = makeKey()
  key.run({ _tag: "Intend", intent: "1", ttlMs: 500 })
  key.run({ _tag: "Intend", intent: "2", ttlMs: 500 })
  key.invalidate("1")
  expect(key.commit(key.claim("a"), "old")).toBe("Refused")
  key.invalidate("2")
  expect(key.commit(key.claim("a"), "new")).toBe("Accepted")
})

it("a voided result is handed only to those who were told of an earlier lease, through invalidations", () => {
  const key = makeKey()
  const first = key.claim("a")
  const told = key.claim("b").number
  key.invalidate()
  key.commit(first, "too old")
  const second = key.claim("a")
  expect(key.claim("b", { told })._tag).toBe("Busy")
  key.invalidate()
  key.commit(second, "new enough")
  key.invalidate()
  expect(key.claim("b", { told })).toMatchObject({ _tag: "HandedOff", slot: slot("new enough") })
  expect(key.claim("c", { told: second.number })._tag).toBe("Granted")
})

it("a result that nothing voided is handed to those who waited on it, even if it is not stored", () => {
  const key = makeKey()
  const grant = key.claim("a")
  const told = key.claim("b").number
  key.commit(grant, "absent", { ttlMs: 0 })
  expect(key.claim("b", { told })._tag).toBe("HandedOff")
  expect(key.claim("c", { told, version: "other" })._tag).toBe("Granted")
})

it("a load that nobody waits on publishes nothing and leaves only its entry", () => {
  const key = makeKey()
  key.commit(key.claim("a"), "x")
  expect(key.announced).toEqual([])
  expect(Object.keys(JSON.parse(JSON.stringify(key.state)))).toEqual(["entry"])
})

it("the two newest versions live side by side, and one invalidation drops both", () => {
  const key = makeKey()
  for (const version of ["1", "2", "3"]) {
    key.commit(key.claim("a", { version }), version, { version, slot: slot(version, version) })
  }
  expect(key.values()).toEqual(["3", "2"])
  key.invalidate()
  expect(key.values()).toEqual([])
})
