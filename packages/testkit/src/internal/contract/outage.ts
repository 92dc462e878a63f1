import { StoreError } from "@seawall/core"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { listen, receives } from "./feed.ts"
import { type Cases, type Harness, holds, type Probe, slot } from "./probe.ts"

/** How a case takes the store out of reach and brings it back. */
export interface Outage<R = never> {
  readonly begin: Effect.Effect<unknown, never, R>
  readonly end: Effect.Effect<unknown, never, R>
}

const during = <A, E, R>(outage: Outage, effect: Effect.Effect<A, E, R>) =>
  Effect.acquireUseRelease(
    outage.begin,
    () => effect,
    () => outage.end,
  )

/** Checks that a call ends, with a `StoreError` for the batch or for its item. */
const fails = Effect.fnUntraced(function* (harness: Harness, what: string, call: Effect.Effect<unknown, StoreError>) {
  const refused = Effect.match(call, {
    onFailure: () => true,
    onSuccess: (answer) => Array.isArray(answer) && answer[0] instanceof StoreError,
  })
  const fiber = yield* Effect.forkChild(refused, { startImmediately: true })
  yield* harness.eventually(Effect.suspend(() => holds(fiber.pollUnsafe() !== undefined, `${what} should end`)))
  yield* holds(yield* Fiber.join(fiber), `${what} should fail while the store is down`)
})

const works = (harness: Harness, store: Probe) =>
  harness.eventually(Effect.andThen(store.put(slot(1)), store.stores([slot(1)])))

export const outage: Cases<{ readonly outage: Outage; readonly feed: boolean }> = {
  *"in an outage every call fails, at once after the first, and all works again afterwards"(harness) {
    const store = yield* harness.open()
    const { namespace } = store
    yield* works(harness, store)
    yield* during(
      harness.outage,
      Effect.gen(function* () {
        yield* fails(harness, "a read", namespace.read(["k"]))
        const start = yield* Clock.currentTimeMillis
        for (let round = 0; round < 20; round++) yield* fails(harness, "a read", namespace.read(["k"]))
        const took = (yield* Clock.currentTimeMillis) - start
        yield* holds(took < 2_000, `20 reads after the first failure took ${took} ms`)
        yield* fails(harness, "an operation", store.run({ _tag: "Invalidate", key: "k", intent: undefined }))
        yield* fails(harness, "clear", namespace.clear)
        yield* fails(harness, "a test of the filter", namespace.filter.test([[1, 2]]))
      }),
    )
    yield* works(harness, store)
  },

  *"a Put that has failed in an outage stores nothing afterwards, and a clear then works"(harness) {
    const store = yield* harness.open()
    const { namespace } = store
    yield* works(harness, store)
    yield* during(
      harness.outage,
      Effect.gen(function* () {
        yield* fails(harness, "a read", namespace.read(["k"]))
        yield* fails(harness, "a Put", namespace.apply([{ _tag: "Put", key: "k", slot: slot(2), ttlMs: 60_000 }]))
        yield* Effect.ignore(namespace.clear)
      }),
    )
    const [text] = yield* harness.eventually(
      Effect.tap(namespace.read(["k"]), ([text]) => holds(!(text instanceof StoreError), "a read should work again")),
    )
    yield* holds(!String(text).includes(slot(2)), "the Put should have stored nothing")
    yield* harness.eventually(namespace.clear)
    yield* store.stores([])
  },

  *"a namespace that is opened in an outage works afterwards"(harness) {
    const store = yield* during(harness.outage, harness.open())
    yield* works(harness, store)
    if (harness.feed) yield* harness.eventually(store.trusted)
  },
}

export const feedInOutage: Cases<{ readonly outage: Outage }> = {
  *"the feed tells of an outage, and of what it may have missed before it is trusted again"(harness) {
    const store = yield* listen(harness)
    const since = store.events.length
    const unreachable = Effect.suspend(() =>
      holds(
        store.events.slice(since).some((event) => event._tag === "Link" && !event.reachable),
        "a Link should say that the store is out of reach",
      ),
    )
    const noticed = Effect.andThen(
      fails(harness, "a read", store.namespace.read(["k"])),
      harness.eventually(unreachable),
    )
    yield* during(harness.outage, noticed)
    yield* works(harness, store)
    yield* receives(harness, store, "Disconnected", since)
    yield* harness.eventually(store.trusted)
    yield* receives(harness, store, "Cleared", since)
  },
}
