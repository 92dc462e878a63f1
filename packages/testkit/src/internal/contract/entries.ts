import { Slot } from "@seawall/core"
import { type Cases, LONG_MS, SHORT_MS, same, slot } from "./probe.ts"

const AWKWARD = [
  "",
  " ",
  ":",
  "a:b",
  "{",
  "}x",
  "{}x",
  "a{b}c",
  "*",
  "?",
  "[a]",
  "\\",
  "%",
  "%25",
  "\0",
  "\n",
  "é",
  "é",
]
const UNPAIRED = ["\ud800", "\ud801", "\ufffd", "😀"]

export const entries: Cases = {
  *"a batch answers in order, and an empty one answers nothing"({ open }) {
    const { namespace } = yield* open()
    yield* same(yield* namespace.read([]), [], "an empty read")
    yield* same(yield* namespace.apply([]), [], "an empty batch")
    const keys = Array.from({ length: 1_000 }, (_, index) => `key ${index}`)
    yield* namespace.apply(keys.map((key, index) => ({ _tag: "Put", key, slot: slot(index), ttlMs: LONG_MS })))
    const expected = [undefined, ...keys.map((_, index) => Slot.join([slot(index)])), Slot.join([slot(0)])]
    yield* same(yield* namespace.read(["missing", ...keys, "key 0"]), expected, "the read")
  },

  *"operations on one key in one batch run in order"({ open }) {
    const { namespace } = yield* open()
    const claim = { key: "k", leaseMs: LONG_MS, version: "v1", seen: undefined, told: undefined, wait: false }
    const replies = yield* namespace.apply([
      { _tag: "Put", key: "k", slot: slot(1), ttlMs: LONG_MS },
      { _tag: "Claim", owner: "a", ...claim },
      { _tag: "Invalidate", key: "k", intent: undefined },
      { _tag: "Claim", owner: "a", ...claim },
      { _tag: "Claim", owner: "b", ...claim },
    ])
    const tags = replies.map((reply) => reply._tag)
    yield* same(tags, ["Accepted", "Filled", "Accepted", "Granted", "Busy"], "the replies")
  },

  *"distinct keys never share a record, whatever characters they hold"({ open }) {
    const store = yield* open()
    const keys = [...AWKWARD, ...UNPAIRED, "k".repeat(8_000)]
    for (const key of keys) yield* store.grant(`owner of ${keys.indexOf(key)}`, { key })
    for (const key of keys) yield* store.put(slot(keys.indexOf(key)), { key })
    for (const key of keys) yield* store.stores([slot(keys.indexOf(key))], key)
  },

  *"distinct caches never share a record, however name and key are cut"({ open }) {
    const places = [
      [yield* open("a"), "b:c"],
      [yield* open("a:b"), "c"],
      [yield* open("a:"), "b:c"],
      [yield* open("a{b}"), "c"],
      [yield* open("\ud800"), "c"],
      [yield* open("\ud801"), "c"],
    ] as const
    for (const [index, [store, key]] of places.entries()) yield* store.put(slot(index), { key })
    for (const [index, [store, key]] of places.entries()) yield* store.stores([slot(index)], key)
  },

  *"two openings of one name share their records"({ open }) {
    const [first, second] = [yield* open(), yield* open()]
    yield* first.grant("a")
    yield* second.expect("Busy", "b")
    yield* second.put(slot(1))
    yield* first.stores([slot(1)])
  },

  *"a value's text comes back unchanged"({ open }) {
    const store = yield* open()
    const json = JSON.stringify([...AWKWARD, ...UNPAIRED, ",\n", '"freshUntil":7', "%1", "x".repeat(200_000)])
    const text = Slot.make("v1", { freshUntil: 5, expiresAt: Slot.NEVER, loadMs: 0 }, json)
    yield* store.commit("Accepted", yield* store.grant("a"), { slot: text })
    yield* store.stores([text])
    yield* same((yield* store.expect("Filled", "b")).slot, text, "the slot of the claim")
  },

  *"an entry expires with its ttl, and stays if that is infinite or very long"({ open, eventually }) {
    const store = yield* open()
    yield* store.put(slot(1), { key: "infinite", ttlMs: SHORT_MS })
    yield* store.put(slot(1), { key: "infinite", ttlMs: Infinity })
    yield* store.commit("Accepted", yield* store.grant("a", { key: "loaded" }), { ttlMs: Infinity })
    yield* store.put(slot(1), { key: "centuries", ttlMs: 1e13 })
    yield* store.put(slot(1), { key: "put", ttlMs: SHORT_MS })
    yield* store.load(1, "v1", SHORT_MS)
    yield* eventually(store.stores([], "put"))
    yield* eventually(store.stores([]))
    yield* store.grant("b")
    for (const key of ["infinite", "loaded", "centuries"]) yield* store.stores([slot(1)], key)
  },

  *"a commit with no ttl or no slot ends the lease and removes that version's slot"({ open }) {
    const store = yield* open()
    for (const fields of [{ ttlMs: 0 }, { slot: undefined }]) {
      yield* store.load(1)
      yield* store.commit("Accepted", yield* store.grant("a", { seen: "" }), fields)
      yield* store.stores([])
    }
    yield* store.load(1, "v2")
    yield* store.load(2)
    yield* store.commit("Accepted", yield* store.grant("b", { seen: "" }), { ttlMs: 0 })
    yield* store.stores([slot(1, "v2")])
  },

  *"the two newest versions live side by side, and one invalidation drops both"({ open }) {
    const store = yield* open()
    yield* store.load(1, "v1")
    yield* store.commit("Accepted", yield* store.grant("a", { version: "v2" }), { version: "v2", slot: slot(2, "v2") })
    yield* store.stores([slot(2, "v2"), slot(1, "v1")])
    yield* same((yield* store.expect("Filled", "b")).slot, slot(1, "v1"), "the slot of v1")
    yield* store.load(3, "v1")
    yield* store.stores([slot(3, "v1"), slot(2, "v2")])
    yield* store.load(4, "v.%-")
    yield* store.stores([slot(4, "v.%-"), slot(3, "v1")])
    yield* store.invalidate()
    yield* store.stores([])
  },

  *"another version keeps its longer life, unless its own time has passed"({ open, elapse }) {
    const store = yield* open()
    yield* store.load(1, "v1")
    yield* store.load(2, "v2", SHORT_MS)
    yield* elapse(2 * SHORT_MS)
    yield* store.stores([slot(2, "v2"), slot(1, "v1")])
    yield* store.put(Slot.make("v1", { freshUntil: 1, expiresAt: 1, loadMs: 0 }, "1"))
    yield* store.load(3, "v2")
    yield* store.stores([slot(3, "v2")])
  },

  *"put replaces every version"({ open }) {
    const store = yield* open()
    yield* store.load(1, "v1")
    yield* store.load(2, "v2")
    yield* store.put(slot(3))
    yield* store.stores([slot(3)])
  },

  *"expire marks every slot stale, keeps the ttl, and makes no entry"({ open, eventually }) {
    const store = yield* open()
    yield* store.expire()
    yield* store.stores([])
    yield* store.load(1, "v1")
    yield* store.load(2, "v2")
    yield* store.expire()
    yield* store.stores([slot(2, "v2"), slot(1, "v1")].map(Slot.asStale))
    yield* store.put(slot(3), { ttlMs: 5 * SHORT_MS })
    yield* store.expire()
    yield* eventually(store.stores([]))
  },

  *"clear deletes every entry of its cache, and no other's"({ open }) {
    const others = [yield* open("user"), yield* open("users"), yield* open("u*:"), yield* open("u")]
    const store = yield* open("u*")
    const keys = [...AWKWARD, ...UNPAIRED, ...Array.from({ length: 2_500 }, (_, index) => `${index}`)]
    for (const other of others) yield* other.put(slot(1))
    for (let start = 0; start < keys.length; start += 1_000) {
      const batch = keys.slice(start, start + 1_000)
      yield* store.namespace.apply(batch.map((key) => ({ _tag: "Put", key, slot: slot(1), ttlMs: LONG_MS })))
    }
    yield* store.namespace.clear
    for (let start = 0; start < keys.length; start += 1_000) {
      const left = (yield* store.namespace.read(keys.slice(start, start + 1_000))).filter((text) => text !== undefined)
      yield* same(left, [], "what clear left")
    }
    for (const other of others) yield* other.stores([slot(1)])
  },
}
