import { Bloom, type Store } from "@seawall/core"
import * as Effect from "effect/Effect"
import { listen, receives } from "./feed.ts"
import { type Cases, type Harness, holds, LONG_MS, SHORT_MS, same, show } from "./probe.ts"

const geometry = Bloom.geometry(1_000, 1e-9)
const [a, b, c] = [Bloom.fingerprint("a"), Bloom.fingerprint("b"), Bloom.fingerprint("c")]

const bitmapOf = (keys: ReadonlyArray<Bloom.Fingerprint>, size = geometry) => {
  const bitmap = Bloom.empty(size)
  for (const key of keys) Bloom.add(bitmap, key)
  return bitmap
}

const openFilter = Effect.fnUntraced(function* (harness: Harness, suffix?: string) {
  const store = yield* listen(harness, suffix)
  const { filter } = store.namespace
  const begin = <Tag extends Store.FillReply["_tag"]>(tag: Tag, token: string, fields?: Partial<Store.FillRequest>) =>
    Effect.flatMap(filter.beginFill({ ...geometry, token, leaseMs: LONG_MS, maxAgeMs: 0, ...fields }), (reply) =>
      Effect.as(
        holds(reply._tag === tag, `the fill of ${token} should be ${tag}, but is ${show(reply)}`),
        reply as Extract<Store.FillReply, { _tag: Tag }>,
      ),
    )
  const finish = (expected: boolean, token: string, keys: ReadonlyArray<Bloom.Fingerprint>, ttlMs = LONG_MS) =>
    Effect.flatMap(filter.finishFill(token, bitmapOf(keys).bytes, ttlMs), (done) => same(done, expected, "finishFill"))
  return {
    store,
    filter,
    begin,
    finish,
    fill: (keys: ReadonlyArray<Bloom.Fingerprint>, ttlMs?: number) =>
      Effect.andThen(begin("Granted", "filler"), finish(true, "filler", keys, ttlMs)),
    /** Checks the answers for a, b and c. */
    answers: (expected: ReadonlyArray<boolean> | undefined) =>
      Effect.flatMap(filter.test([a, b, c]), (answers) => same(answers, expected, "the filter's answer")),
  }
})

export const filter: Cases = {
  *"there is no filter until a fill has finished, whatever is added"(harness) {
    const { filter, begin, answers } = yield* openFilter(harness)
    yield* filter.add([a], 0)
    yield* filter.add([b], LONG_MS)
    yield* filter.add([], 0)
    yield* answers(undefined)
    yield* begin("Granted", "t")
    yield* filter.add([a], 0)
    yield* answers(undefined)
    yield* same(yield* filter.download, undefined, "the download")
  },

  *"a finished fill is announced, and answers for its own cache only"(harness) {
    const [mine, peer] = [yield* openFilter(harness), yield* openFilter(harness)]
    const other = yield* openFilter(harness, "s")
    yield* mine.fill([a, c], Infinity)
    yield* peer.answers([true, false, true])
    yield* same(yield* mine.filter.test([]), [], "an empty test")
    yield* other.answers(undefined)
    yield* receives(harness, peer.store, "FilterFilled", 0)
  },

  *"the store sets and tests the very bits that Bloom does"(harness) {
    const { filter, fill } = yield* openFilter(harness)
    const keys = Array.from({ length: 1_000 }, (_, index) => Bloom.fingerprint(`${index}`))
    const added = [...keys.slice(0, 700), [2 ** 32 - 1, 2 ** 32 - 1] as const, [0, 0] as const]
    yield* fill(added.slice(0, 300))
    yield* filter.add(added.slice(300), 0)
    const expected = bitmapOf(added)
    const copy = yield* filter.download
    yield* same([copy?.bits, copy?.hashes], [geometry.bits, geometry.hashes], "the geometry")
    yield* same([...copy!.bytes], [...expected.bytes], "the bitmap")
    const answers = keys.map((key) => Bloom.has(expected, key))
    yield* same(yield* filter.test(keys), answers, "the answers")
  },

  *"a download is a copy"(harness) {
    const { filter, fill, answers } = yield* openFilter(harness)
    yield* fill([a])
    const copy = yield* filter.download
    copy?.bytes.fill(0)
    yield* answers([true, false, false])
  },

  *"a refill sheds old keys, keeps those added meanwhile, and may change the geometry"(harness) {
    const { filter, fill, begin, answers } = yield* openFilter(harness)
    yield* fill([a])
    const larger = Bloom.geometry(200_000, 1e-6)
    yield* begin("Granted", "t", larger)
    yield* filter.add([b], 0)
    yield* answers([true, true, false])
    yield* same(yield* filter.finishFill("t", bitmapOf([c], larger).bytes, LONG_MS), true, "finishFill")
    yield* answers([false, true, true])
    yield* same((yield* filter.download)?.bytes.length, larger.bits / 8, "the bitmap's length")
  },

  *"a recent filter is left alone whatever its geometry, and that comes before a live draft"(harness) {
    const { fill, begin } = yield* openFilter(harness)
    yield* fill([a])
    yield* harness.elapse(2 * SHORT_MS)
    const { ageMs } = yield* begin("Recent", "t", { ...Bloom.geometry(5, 0.1), maxAgeMs: LONG_MS })
    yield* holds(ageMs >= SHORT_MS && ageMs < LONG_MS, `the filter is ${ageMs} ms old after ${2 * SHORT_MS}`)
    yield* begin("Granted", "t", { maxAgeMs: SHORT_MS })
    yield* begin("Busy", "u", { maxAgeMs: SHORT_MS })
    yield* begin("Recent", "u", { maxAgeMs: Infinity })
  },

  *"only a draft's own token renews, finishes or abandons it"(harness) {
    const { filter, begin, finish, answers } = yield* openFilter(harness)
    yield* begin("Granted", "t")
    yield* same(yield* filter.renewFill("u", 1), false, "another's renewal")
    yield* finish(false, "u", [b])
    yield* filter.abandonFill("u")
    yield* answers(undefined)
    yield* same(yield* filter.renewFill("t", LONG_MS), true, "the renewal")
    yield* finish(true, "t", [a])
    yield* finish(false, "t", [b])
    yield* filter.abandonFill("t")
    yield* answers([true, false, false])
  },

  *"an abandoned or expired draft is gone, and the next starts empty"(harness) {
    const { filter, begin, finish, answers } = yield* openFilter(harness)
    yield* begin("Granted", "abandoned")
    yield* filter.add([a], 0)
    yield* filter.abandonFill("abandoned")
    yield* finish(false, "abandoned", [])
    yield* begin("Granted", "expired")
    yield* filter.renewFill("expired", SHORT_MS)
    yield* filter.add([b], 0)
    yield* harness.elapse(2 * SHORT_MS)
    yield* same(yield* filter.renewFill("expired", LONG_MS), false, "the late renewal")
    yield* finish(false, "expired", [])
    yield* begin("Granted", "unrenewed", { leaseMs: SHORT_MS })
    yield* harness.eventually(begin("Granted", "t"))
    yield* finish(true, "t", [c])
    yield* answers([false, false, true])
  },

  *"a filter expires with its ttl, and adding to it does not keep it"(harness) {
    const { filter, fill, answers } = yield* openFilter(harness)
    yield* fill([a], 3 * SHORT_MS)
    yield* harness.eventually(Effect.andThen(filter.add([b], 0), answers(undefined)))
  },

  *"a fill is told of every live hold, and a hold is never shortened"(harness) {
    const { filter, begin } = yield* openFilter(harness)
    const other = yield* openFilter(harness, "s")
    yield* other.filter.add([c], LONG_MS)
    yield* filter.add([a], LONG_MS)
    yield* filter.add([a, b], SHORT_MS)
    yield* filter.add([c], 0)
    yield* harness.elapse(2 * SHORT_MS)
    yield* same((yield* begin("Granted", "t")).held, [a], "the held keys")
  },

  *"clear drops the filter and its draft, and keeps the holds"(harness) {
    const { store, filter, fill, begin, finish, answers } = yield* openFilter(harness)
    yield* fill([a])
    yield* filter.add([b], LONG_MS)
    yield* begin("Granted", "t")
    yield* store.namespace.clear
    yield* answers(undefined)
    yield* finish(false, "t", [a])
    yield* same((yield* begin("Granted", "u", { maxAgeMs: Infinity })).held, [b], "the held keys")
  },
}
