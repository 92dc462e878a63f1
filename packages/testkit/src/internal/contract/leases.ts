import { Protocol, Slot, Store } from "@seawall/core"
import * as Effect from "effect/Effect"
import { type Cases, holds, LONG_MS, type Probe, SHORT_MS, same, slot } from "./probe.ts"

const changes = (store: Probe) => ({
  invalidate: store.invalidate(),
  put: store.put(slot(9)),
  expire: store.expire(),
  clear: store.namespace.clear,
  intend: store.intend("w"),
})

const voiding = (change: keyof ReturnType<typeof changes>): Cases => ({
  *[`${change} voids the lease but leaves it held`]({ open }) {
    const store = yield* open()
    const grant = yield* store.grant("a")
    yield* changes(store)[change]
    yield* same((yield* store.expect("Busy", "b", { seen: "" })).number, grant.number, "the lease's number")
    yield* store.renew("Accepted", grant)
    yield* same(yield* store.grant("a", { seen: "" }), grant, "the owner's second grant")
    yield* store.commit("Refused", grant)
    yield* store.stores(change === "put" ? [slot(9)] : [])
    yield* store.grant("b", { seen: "" })
  },
})

const asChange = { slot: slot(2), announce: true, isChange: true }

export const leases: Cases = {
  *"a commit that stands for a change ends the old value also where it is refused, unless a Put has"({ open }) {
    const store = yield* open()
    const upsets = [store.expire(), Effect.void, store.put(slot(9))]
    for (const upset of upsets) {
      yield* store.load(1)
      const grant = yield* store.grant("a", { seen: "" })
      yield* upset === Effect.void ? store.release("Accepted", grant) : upset
      yield* store.commit("Refused", grant, asChange)
      yield* store.stores(upset === upsets[2] ? [slot(9)] : [])
    }
  },

  *"an intent on EVERY_KEY outlasts a clearing, and keeps every key from being stored or stamped"({ open }) {
    const [store, other] = [yield* open(), yield* open("other")]
    const stamp = Effect.map(store.run({ _tag: "Stamp", key: "s", token: "t", ttlMs: LONG_MS }), ({ _tag }) => _tag)
    yield* store.run({ _tag: "Intend", key: Store.EVERY_KEY, intent: "w", ttlMs: LONG_MS })
    yield* store.namespace.clear
    const { number, voided } = yield* store.expect("Granted", "a")
    yield* same([voided, yield* stamp], [true, "Refused"], "whether a grant is void, and the answer to a Stamp")
    yield* other.load(1)
    yield* store.invalidate("w", Store.EVERY_KEY)
    yield* store.commit("Refused", { key: "k", owner: "a", number })
    yield* store.load(1)
    yield* same(yield* stamp, "Stamped", "the answer to a Stamp afterwards")
  },

  *"of many claims at once, one is granted"({ open }) {
    const store = yield* open()
    const claims = Array.from({ length: 50 }, (_, index) => store.claim(`owner ${index}`))
    const replies = yield* Effect.all(claims, { concurrency: "unbounded" })
    yield* same(replies.filter((reply) => reply._tag === "Granted").length, 1, "the count of grants")
    yield* same(replies.filter((reply) => reply._tag === "Busy").length, 49, "the count of busy answers")
  },

  *"a busy answer gives the lease's number and the time that it has left"({ open }) {
    const store = yield* open()
    const grant = yield* store.grant("a")
    const { number, remainingMs } = yield* store.expect("Busy", "b")
    yield* same(number, grant.number, "the number")
    yield* holds(remainingMs > LONG_MS / 2 && remainingMs <= LONG_MS, `${remainingMs} ms are left of ${LONG_MS}`)
  },

  *"a claim answers with the stored slot, unless the caller has seen it"({ open }) {
    const store = yield* open()
    yield* store.load(1)
    const seen = Slot.inspect(slot(1))!.header
    yield* same((yield* store.expect("Filled", "a")).slot, slot(1), "the slot")
    yield* store.expect("Filled", "a", { seen: Slot.inspect(slot(2))!.header })
    const grant = yield* store.grant("a", { seen })
    yield* store.expect("Filled", "b")
    yield* store.expect("Busy", "b", { seen: "" })
    yield* store.stores([slot(1)])
    yield* store.commit("Accepted", grant, { slot: slot(2) })
    yield* same((yield* store.expect("Filled", "b", { seen })).slot, slot(2), "the new slot")
  },

  *"an owner that claims again gets its own lease back, extended"({ open }) {
    const store = yield* open()
    const grant = yield* store.grant("a")
    yield* same(yield* store.grant("a", { leaseMs: 3 * LONG_MS }), grant, "the second grant")
    yield* holds((yield* store.expect("Busy", "b")).remainingMs > 2 * LONG_MS, "the lease should be extended")
  },

  *"renew, release and commit act only on the caller's own owner and number"({ open }) {
    const store = yield* open()
    const grant = yield* store.grant("a")
    for (const other of [{ owner: "b" }, { number: grant.number - 1 }, { number: grant.number + 1 }]) {
      yield* store.renew("Refused", { ...grant, ...other }, 1)
      yield* store.release("Refused", { ...grant, ...other })
      yield* store.commit("Refused", { ...grant, ...other })
    }
    yield* store.stores([])
    yield* store.commit("Accepted", grant)
    yield* store.stores([slot(1)])
  },

  *"a second release or commit changes nothing, even when its owner holds a newer lease"({ open }) {
    const store = yield* open()
    const first = yield* store.grant("a")
    yield* store.release("Accepted", first)
    yield* store.release("Refused", first)
    const second = yield* store.grant("a")
    yield* store.release("Refused", first)
    yield* store.commit("Refused", first)
    yield* store.commit("Accepted", second)
    yield* store.invalidate()
    yield* store.commit("Refused", second)
    yield* store.renew("Refused", second)
    yield* store.stores([])
  },

  *"renew sets the lease's time from now"({ open, eventually }) {
    const store = yield* open()
    const grant = yield* store.grant("a")
    yield* store.renew("Accepted", grant, 3 * LONG_MS)
    yield* holds((yield* store.expect("Busy", "b")).remainingMs > 2 * LONG_MS, "the lease should be extended")
    yield* store.renew("Accepted", grant, SHORT_MS)
    yield* eventually(store.grant("b"))
  },

  *"a renewed lease outlives its first term"({ open, elapse, eventually }) {
    const store = yield* open()
    const renewed = Effect.tap(store.grant("a", { leaseMs: 5 * SHORT_MS }), (grant) => store.renew("Accepted", grant))
    const grant = yield* eventually(renewed)
    yield* elapse(7 * SHORT_MS)
    yield* store.commit("Accepted", grant)
  },

  *"an expired lease is gone for its holder, whether or not another has taken the key"({ open, elapse }) {
    const store = yield* open()
    const grant = yield* store.grant("a", { leaseMs: SHORT_MS })
    yield* elapse(2 * SHORT_MS)
    yield* store.renew("Refused", grant)
    yield* store.commit("Refused", grant)
    yield* store.grant("b")
    yield* store.release("Refused", grant)
    yield* store.commit("Refused", grant)
    yield* store.stores([])
    yield* store.expect("Busy", "c")
  },

  *"each grant has a higher number, also once the key's record is gone"({ open, elapse }) {
    const store = yield* open()
    const numbers: Array<number> = []
    for (let round = 0; round < 20; round++) {
      const grant = yield* store.grant("a")
      numbers.push(grant.number)
      yield* store.release("Accepted", grant)
    }
    numbers.push((yield* store.grant("a", { leaseMs: SHORT_MS })).number)
    yield* elapse(2 * SHORT_MS)
    yield* store.namespace.clear
    numbers.push((yield* store.grant("a")).number)
    const rising = numbers.every((number, index) => Number.isSafeInteger(number) && number > (numbers[index - 1] ?? -1))
    yield* holds(rising, `the numbers should be whole and rise, but are ${numbers.join(", ")}`)
  },

  ...voiding("invalidate"),
  ...voiding("intend"),
  ...voiding("put"),
  ...voiding("expire"),
  ...voiding("clear"),

  *"an intent deletes the entry, and a lease granted under it stays void after it has ended"({ open }) {
    const store = yield* open()
    yield* store.load(1)
    yield* store.intend("w")
    yield* store.stores([])
    yield* store.commit("Refused", yield* store.grant("a"))
    const grant = yield* store.grant("a")
    yield* store.invalidate("w")
    yield* store.commit("Refused", grant)
    yield* store.load(2)
  },

  *"an intent is ended only by its own invalidation"({ open }) {
    const store = yield* open()
    yield* store.intend("first")
    yield* store.intend("second")
    yield* store.intend("second")
    for (const other of [store.invalidate("second"), store.invalidate(), store.put(slot(1)), store.namespace.clear]) {
      yield* other
      yield* store.commit("Refused", yield* store.grant("a", { seen: "" }))
    }
    yield* store.invalidate("first")
    yield* store.load(2)
  },

  *"an intent lasts for the longest of its terms, and neither a short renewal nor a short intent cuts it short"(
    harness,
  ) {
    const store = yield* harness.open()
    yield* store.intend("long", SHORT_MS)
    yield* store.intend("long")
    yield* store.intend("long", SHORT_MS)
    yield* store.intend("short", SHORT_MS)
    yield* harness.elapse(2 * SHORT_MS)
    yield* store.commit("Refused", yield* store.grant("a"))
    yield* store.intend("short", SHORT_MS)
    yield* store.invalidate("long")
    yield* harness.eventually(store.load(1))
  },

  *"a result that was not stored is handed to those who waited for it, and to nobody else"({ open }) {
    const store = yield* open()
    const grant = yield* store.grant("a")
    const told = (yield* store.expect("Busy", "b", { wait: true })).number
    yield* store.commit("Accepted", grant, { ttlMs: 0 })
    const expected = { _tag: "HandedOff", slot: slot(1), below: told + 1 }
    yield* same(yield* store.claim("b", { told }), expected, "the first waiter's answer")
    yield* same(yield* store.claim("c", { told }), expected, "the second waiter's answer")
    yield* store.grant("d")
    yield* store.expect("Busy", "e", { told: told + 1 })
    yield* store.expect("Busy", "e", { told, version: "v2" })
    yield* store.expect("HandedOff", "b", { told })
  },

  *"a voided result is handed only to those who were told of an earlier lease"({ open }) {
    const store = yield* open()
    const first = yield* store.grant("a")
    yield* store.release("Accepted", first)
    const second = yield* store.grant("a")
    yield* store.expect("Busy", "b", { wait: true, told: first.number })
    yield* store.invalidate()
    yield* store.commit("Refused", second)
    const expected = { _tag: "HandedOff", slot: slot(1), below: second.number }
    yield* same(yield* store.claim("b", { told: first.number }), expected, "the early waiter's answer")
    yield* store.grant("c", { told: second.number })
  },

  *"a hand-off survives changes, yields to a stored slot, and then expires"({ open, elapse }) {
    const store = yield* open()
    const grant = yield* store.grant("a")
    const told = (yield* store.expect("Busy", "b", { wait: true })).number
    yield* store.commit("Accepted", grant)
    yield* store.expect("Filled", "b", { told })
    for (const change of [store.invalidate(), store.intend("w"), store.expire(), store.namespace.clear]) {
      yield* change
      yield* store.expect("HandedOff", "b", { told })
    }
    yield* elapse(Protocol.HANDOFF_MS + SHORT_MS)
    yield* store.grant("b", { told })
  },

  *"there is no hand-off when nobody waited, or of a value too large to keep"({ open }) {
    const store = yield* open()
    const first = yield* store.grant("a")
    yield* store.expect("Busy", "b")
    yield* store.commit("Accepted", first, { ttlMs: 0 })
    const second = yield* store.grant("b", { told: first.number })
    yield* store.expect("Busy", "c", { wait: true })
    yield* store.commit("Accepted", second, { slot: undefined })
    yield* store.grant("c", { told: first.number })
  },
}
