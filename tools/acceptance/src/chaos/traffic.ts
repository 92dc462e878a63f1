import { Effect, Random } from "effect"
import type { Node } from "./Node.ts"
import type { Recorder } from "./Recorder.ts"

/** Few enough that their loads and writes keep overlapping. */
const HOT_KEYS = 6
/** Enough that one often lives until it is stale. The upper half have no row at the start. */
const COLD_KEYS = 2_000

/** The keys that have a row at the start. */
export const initialKeys: ReadonlyArray<string> = Array.from({ length: COLD_KEYS / 2 }, (_, index) => `k${index}`)

const below = (bound: number) => Effect.map(Random.next, (share) => Math.floor(share * bound))

const anyKey = Effect.gen(function* () {
  const among = yield* Random.choice([HOT_KEYS, 100, COLD_KEYS] as const)
  return `k${yield* below(among)}`
})

/** One operation of a caller, and the pause after it. */
export const operate: (node: Node, recorder: Recorder) => Effect.Effect<void> = Effect.fnUntraced(
  function* (node, recorder) {
    const key = yield* anyKey
    const roll = yield* below(10_000)
    if (roll < 8_200) {
      yield* node.call("get", [key], (calls) => Effect.all([calls.get(key)]))
    } else if (roll < 8_900) {
      const keys = [key, ...(yield* Effect.replicateEffect(anyKey, 4))]
      yield* node.call("getMany", keys, (calls) => calls.getMany(keys))
    } else if (roll < 9_450) {
      yield* node.write([key], roll < 9_350)
    } else if (roll < 9_520) {
      yield* node.write([...new Set([key, yield* anyKey, yield* anyKey])], true)
    } else if (roll < 9_620) {
      yield* node.set(key)
    } else if (roll < 9_800) {
      recorder.revise(key, true, node.name)
      yield* node.call("invalidate", [key], (calls) => calls.invalidate(key))
    } else if (roll < 9_950) {
      yield* node.call("expire", [key], (calls) => calls.expire(key))
    } else if (roll < 9_999) {
      yield* node.call("refresh", [key], (calls) => Effect.all([calls.refresh(key)]))
    } else {
      yield* node.call("invalidateAll", [], (calls) => calls.invalidateAll())
    }
    yield* Effect.sleep(yield* below(20))
  },
)

/** What a job writes before it exits: rows that are surely cached, and that others seldom overwrite, and a new one. */
export const runJob: (node: Node) => Effect.Effect<void> = Effect.fnUntraced(function* (node) {
  const warm = yield* Effect.replicateEffect(below(100), 8)
  const indices = new Set([...warm, COLD_KEYS / 2 + (yield* below(COLD_KEYS / 2))])
  yield* Effect.forEach(indices, (index) => node.write([`k${index}`], true), { concurrency: "unbounded" })
  yield* node.exit
})
