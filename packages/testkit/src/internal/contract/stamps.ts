import { ChangeLog, Protocol, Slot, Store } from "@seawall/core"
import * as Effect from "effect/Effect"
import { type Cases, holds, LONG_MS, type Probe, SHORT_MS, same, show, slot } from "./probe.ts"

const stamp = (store: Probe, token: string, ttlMs = LONG_MS) =>
  Effect.map(store.run({ _tag: "Stamp", key: "k", token, ttlMs }), (reply) =>
    reply._tag === "Stamped" ? reply.token : reply._tag,
  )

const gives = (store: Probe, token: string, expected: string, what: string, ttlMs = LONG_MS) =>
  Effect.flatMap(stamp(store, token, ttlMs), (answer) => same(answer, expected, what))

/** Checks a key's stamp by each way of reading it. */
const bears = Effect.fnUntraced(function* ({ namespace }: Probe, expected: string | undefined) {
  const [text] = yield* namespace.read(["k"])
  yield* same(typeof text === "string" ? Slot.stampOf(text) : text, expected, "the stamp in the entry")
  yield* same(
    yield* namespace.readStamps(["k", "other", "k"]),
    [expected, undefined, expected],
    "what readStamps gives",
  )
})

const slotsOf = ({ namespace }: Probe) =>
  Effect.map(namespace.read(["k"]), ([text]) => Slot.split(typeof text === "string" ? text : ""))

const hashOf = (tag: string) => ChangeLog.locate(Store.tagKey(tag))[1]

const note = (store: Probe, notice: Partial<ChangeLog.Notice>) =>
  Effect.flatMap(
    store.run({
      _tag: "Note",
      key: "0",
      epoch: "n",
      digests: "",
      intent: undefined,
      intentMs: 0,
      holdMs: 0,
      ...notice,
    }),
    (reply) => same(reply._tag, "Accepted", "the Note"),
  )

const manyDigests = (length: number) =>
  Array.from({ length }, (_, index) => `${index}`.padStart(ChangeLog.DIGEST, "-")).join("")

const ASKED = ["a", "b", "c"].map(hashOf).join("")

const survey = (store: Probe, since?: ChangeLog.Position) =>
  Effect.flatMap(store.run({ _tag: "Survey", key: "0", epoch: "s", since, digests: ASKED }), (reply) =>
    Effect.as(
      holds(reply._tag === "Surveyed", `a Survey was answered with ${show(reply)}`),
      reply as Protocol.Surveyed,
    ),
  )

const shows = (store: Probe, since: ChangeLog.Position, expected: string) =>
  Effect.flatMap(survey(store, since), ({ changed }) => same(changed, expected, "what the log shows as changed"))

const changes: Record<string, (store: Probe) => Effect.Effect<unknown, unknown>> = {
  Invalidate: (store) => store.invalidate(),
  Intend: (store) => Effect.andThen(store.intend("w"), store.invalidate("w")),
  Put: (store) => store.put(slot(2)),
  Expire: (store) => store.expire(),
  "a refresh's Commit": (store) =>
    Effect.flatMap(store.grant("A", { seen: "" }), (grant) =>
      store.commit("Accepted", grant, { announce: true, isChange: true }),
    ),
  clear: (store) => store.namespace.clear,
}

export const stamps: Cases = {
  *"a stamp is made once, and stays beside the slots through plain commits"(harness) {
    const store = yield* harness.open()
    yield* gives(store, "first", "first", "the first Stamp")
    yield* gives(store, "second", "first", "the second Stamp")
    yield* store.load(1)
    yield* store.load(2, "v2")
    yield* bears(store, "first")
    yield* same(yield* slotsOf(store), [slot(2, "v2"), slot(1)], "the slots")
    yield* same((yield* store.expect("Filled", "A")).slot, slot(1), "the slot that a claim finds")
    yield* store.load(3, "v1", 0)
    yield* store.load(3, "v2", 0)
    yield* bears(store, "first")
    yield* same(yield* slotsOf(store), [], "the slots")
  },

  *"a commit makes the stamp that it brings, unless it stores nothing or the key has one"(harness) {
    const store = yield* harness.open()
    const commit = (stamp: string, more?: Partial<Protocol.Commit>) =>
      Effect.flatMap(store.grant("A", { seen: "" }), (grant) => store.commit("Accepted", grant, { stamp, ...more }))
    yield* commit("unused", { ttlMs: 0 })
    yield* bears(store, undefined)
    yield* commit("first")
    yield* commit("second")
    yield* bears(store, "first")
    yield* commit("third", { announce: true, isChange: true })
    yield* bears(store, "third")
  },

  *"every change deletes the key's stamp and the wide one"(harness) {
    for (const [name, change] of Object.entries(changes)) {
      const store = yield* harness.open(name)
      const { wideStamp } = store.namespace
      yield* store.load(1)
      yield* gives(store, "old", "old", "the Stamp")
      const wide = yield* wideStamp({ token: "wide", ttlMs: LONG_MS })
      yield* store.load(1)
      yield* same(yield* wideStamp(), wide, "the wide stamp after a plain commit")
      yield* Effect.orDie(change(store))
      yield* same(yield* wideStamp(), undefined, `the wide stamp after ${name}`)
      yield* bears(store, undefined)
      yield* gives(store, "new", "new", `the Stamp after ${name}`)
    }
  },

  *"a stamp lasts for the longest time that was asked, and never shortens its entry's life"(harness) {
    const [brief, extended, entry] = yield* Effect.forEach(["a", "b", "c"], (suffix) => harness.open(suffix))
    yield* stamp(extended!, "t")
    yield* stamp(extended!, "t", SHORT_MS)
    yield* extended!.load(1, "v1", SHORT_MS)
    yield* entry!.load(1)
    yield* stamp(entry!, "t", SHORT_MS)
    yield* stamp(brief!, "t", SHORT_MS)
    yield* harness.eventually(brief!.stores([]))
    yield* bears(extended!, "t")
    yield* same(yield* slotsOf(entry!), [slot(1)], "the slots")
  },

  *"no stamp is made while an intent or a hold lives, and no lease can store"(harness) {
    const store = yield* harness.open()
    yield* store.intend("w")
    yield* gives(store, "t", "Refused", "a Stamp during a write")
    yield* store.run({ _tag: "Invalidate", key: "k", intent: "w", holdMs: LONG_MS })
    yield* store.run({ _tag: "Expire", key: "k", holdMs: 1 })
    yield* harness.elapse(SHORT_MS)
    yield* gives(store, "t", "Refused", "a Stamp during a hold")
    yield* store.commit("Refused", yield* store.grant("A"))
    yield* store.invalidate(Protocol.HOLD)
    yield* store.put(slot(1), { holdMs: SHORT_MS })
    yield* harness.eventually(gives(store, "t", "t", "a Stamp after a hold"))
  },

  *"a slot with a basis is stored, found and marked stale like any other"(harness) {
    const store = yield* harness.open()
    const basis = { stamps: [{ cache: "", keys: ['#a,"value":'], tokens: ["t"] }] }
    const times = { freshUntil: Slot.NEVER, expiresAt: Slot.NEVER, loadMs: 1 }
    const stamped = Slot.make("v1", times, "1", { loadedAt: 1, lease: 2, basis })
    yield* store.commit("Accepted", yield* store.grant("A"), { slot: stamped })
    yield* same((yield* store.expect("Filled", "A")).slot, stamped, "the slot that a claim finds")
    yield* store.load(2, "v2")
    yield* store.expire()
    yield* store.stores([slot(2, "v2"), stamped].map(Slot.asStale))
  },

  *"a change log shows what changed since a position, or says that it cannot"(harness) {
    const store = yield* harness.open()
    const start = yield* survey(store)
    yield* note(store, { digests: hashOf("a") })
    const middle = yield* survey(store)
    yield* note(store, { digests: hashOf("b") + hashOf("c") })
    yield* shows(store, start, hashOf("a") + hashOf("b") + hashOf("c"))
    yield* shows(store, middle, hashOf("b") + hashOf("c"))
    yield* shows(store, { ...middle, epoch: "lost" }, ChangeLog.EVERY)
    yield* shows(store, { ...middle, count: 99 }, ChangeLog.EVERY)
    yield* note(store, { digests: hashOf("d").repeat(ChangeLog.REACH) })
    yield* note(store, { digests: manyDigests(ChangeLog.REACH - 3) })
    yield* shows(store, start, ChangeLog.EVERY)
    yield* shows(store, middle, hashOf("b") + hashOf("c"))
    yield* note(store, { digests: manyDigests(ChangeLog.REACH - 2) })
    yield* shows(store, middle, ChangeLog.EVERY)
    const end = yield* survey(store)
    yield* shows(store, end, "")
    yield* note(store, { digests: ChangeLog.EVERY })
    yield* shows(store, end, ChangeLog.EVERY)
  },

  *"a write shows in its log while it lives, outlasts a clearing, and is a change when it ends or expires"(harness) {
    const store = yield* harness.open()
    yield* note(store, { digests: hashOf("a"), intent: "w", intentMs: LONG_MS })
    yield* store.namespace.clear
    const during = yield* survey(store)
    yield* shows(store, during, hashOf("a"))
    yield* note(store, { digests: hashOf("a"), intent: "w" })
    yield* shows(store, during, hashOf("a"))

    const after = yield* survey(store)
    yield* shows(store, after, "")
    yield* note(store, { digests: hashOf("b"), intent: "dies", intentMs: SHORT_MS })
    yield* harness.eventually(Effect.flatMap(survey(store), (now) => shows(store, now, "")))
    yield* shows(store, after, hashOf("b"))
  },

  *"a log ends an intent for one tag and one write, never shortens it, and past its limit shows every tag"(harness) {
    const store = yield* harness.open()
    const showsNow = (expected: string) => Effect.flatMap(survey(store), (now) => shows(store, now, expected))
    yield* note(store, { digests: ASKED, intent: "w", intentMs: LONG_MS })
    yield* note(store, { digests: ASKED, intent: "w", intentMs: SHORT_MS })
    yield* note(store, { digests: hashOf("b"), intent: "other", intentMs: LONG_MS })
    yield* note(store, { digests: hashOf("a") + hashOf("b"), intent: "w" })
    yield* harness.elapse(2 * SHORT_MS)
    yield* showsNow(hashOf("b") + hashOf("c"))
    yield* note(store, { digests: manyDigests(ChangeLog.MAX_INTENTS - 2), intent: "w", intentMs: LONG_MS })
    yield* showsNow(hashOf("b") + hashOf("c"))
    yield* note(store, { digests: hashOf("a"), intent: "w", intentMs: LONG_MS })
    yield* showsNow(ChangeLog.EVERY)
  },
}
