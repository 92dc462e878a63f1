import { Store } from "@seawall/core"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { type Cases, type Harness, holds, type Probe, same, show, slot } from "./probe.ts"

/** Opens a namespace and waits until its feed is trusted. */
export const listen = (harness: Harness, suffix?: string) =>
  Effect.tap(harness.open(suffix), (store) => harness.eventually(store.trusted))

/** The announcements about a key so far. One key's arrive in order, so a last `Changed` shows that none is missing. */
const heard = (store: Probe, key = "k") =>
  store.events.flatMap((event) => ("key" in event && event.key === key ? [event._tag] : []))

const hears = (harness: Harness, store: Probe, expected: ReadonlyArray<string>, key = "k") =>
  harness.eventually(Effect.suspend(() => same(heard(store, key), expected, `what was announced of ${show(key)}`)))

/** Waits for an event of this kind after the first `since` events. */
export const receives = (harness: Harness, store: Probe, tag: Store.FeedEvent["_tag"], since: number) =>
  harness.eventually(
    Effect.suspend(() =>
      holds(
        store.events.slice(since).some((event) => event._tag === tag),
        `the feed should have said ${tag}`,
      ),
    ),
  )

export const feed: Cases = {
  *"the feed becomes trusted, and stays so while nothing happens"(harness) {
    const store = yield* listen(harness)
    yield* harness.elapse(Store.MAX_FEED_LAG_MS + 100)
    yield* harness.eventually(store.trusted)
    const link = store.events.findLast((event) => event._tag === "Link")!
    const ahead = link.trustedUntil - (yield* Clock.currentTimeMillis)
    // Only a feed that is delivered inside the change itself can be trusted for ever.
    yield* holds(ahead <= Store.MAX_FEED_LAG_MS || ahead === Infinity, `the feed is trusted for ${ahead} ms to come`)
    yield* store.invalidate()
    if (ahead === Infinity) yield* same(heard(store), ["Changed"], "what was announced before the reply")
  },

  *"every change is announced to every opening of its cache, and to no other cache"(harness) {
    const [writer, reader, other] = [yield* listen(harness), yield* listen(harness), yield* listen(harness, "s")]
    yield* writer.invalidate()
    yield* writer.intend("w")
    yield* writer.put(slot(1))
    yield* writer.expire()
    yield* other.invalidate(undefined, "theirs")
    yield* hears(harness, reader, ["Changed", "Changed", "Changed", "Changed"])
    yield* hears(harness, writer, ["Changed", "Changed", "Changed", "Changed"])
    yield* hears(harness, other, ["Changed"], "theirs")
    yield* same(heard(other), [], "what the other cache heard")
  },

  *"an announcement carries its key unchanged"(harness) {
    const store = yield* listen(harness)
    for (const key of ["", " ", "a b", "a:b", "\n", "{x}", "%7B", "\ud800", "\ud801", "😀"]) {
      yield* store.invalidate(undefined, key)
      yield* hears(harness, store, ["Changed"], key)
    }
  },

  *"a load is announced only if somebody waits or its commit asks for it"(harness) {
    const store = yield* listen(harness)
    const awaited = Effect.tap(store.grant("a", { seen: "" }), store.expect("Busy", "b", { seen: "", wait: true }))
    yield* store.load(1)
    yield* store.release("Accepted", yield* store.grant("a", { seen: "" }))
    yield* store.commit("Accepted", yield* store.grant("a", { seen: "" }), { announce: true })
    yield* store.commit("Accepted", yield* awaited)
    yield* store.release("Accepted", yield* awaited)
    const voided = yield* awaited
    yield* store.renew("Accepted", voided)
    yield* store.invalidate()
    yield* store.commit("Refused", voided, { announce: true })
    yield* store.invalidate()
    yield* hears(harness, store, ["Changed", "Released", "Released", "Changed", "Released", "Changed"])
  },

  *"clear is announced"(harness) {
    const [writer, reader] = [yield* listen(harness), yield* listen(harness)]
    const since = reader.events.length
    yield* writer.namespace.clear
    yield* receives(harness, reader, "Cleared", since)
  },

  *"a closed opening hears nothing more, and the others still do"(harness) {
    const store = yield* listen(harness)
    const closed = yield* Effect.scoped(listen(harness))
    const count = closed.events.length
    yield* store.invalidate()
    yield* hears(harness, store, ["Changed"])
    yield* same(closed.events.slice(count), [], "what the closed opening heard")
  },
}
