/**
 * Faults that bring their own calls, because the traffic would meet their moment too seldom. Nobody else uses their keys.
 *
 * @module
 */
import type { Proxy } from "@seawall/servers"
import { Effect } from "effect"
import type { Node } from "./Node.ts"
import { ROUND_TRIP_MS } from "./Recorder.ts"

/** Does something to each of one node's proxies. */
export type Each = (strike: (proxy: Proxy) => Effect.Effect<unknown>) => Effect.Effect<unknown>

/** Longer than another node's local tier may lag. */
const PAST_THE_LAG_MS = 2_100

const get = (node: Node, key: string) => node.call("get", [key], (calls) => Effect.all([calls.get(key)]))

/** Holds a `set` until it has failed and another node has written its key, and then lets it arrive. */
export const lateSet: (each: Each, node: Node, other: Node) => Effect.Effect<void> = Effect.fnUntraced(
  function* (each, node, other) {
    const key = "late"
    // A set makes other calls first, which must get through.
    yield* each((proxy) => proxy.holdFrom(/\{late\}.*"Put"/s))
    yield* node.set(key)
    yield* Effect.delay(other.write([key], true), 2 * ROUND_TRIP_MS)
    yield* each(({ heal }) => heal)
    yield* get(other, key)
  },
)

/** Freezes a node that has copies, closes its connections, writes their keys elsewhere, and asks it as it wakes. */
export const thaw: (each: Each, node: Node, other: Node) => Effect.Effect<void> = Effect.fnUntraced(
  function* (each, node, other) {
    // A get that loads replaces its key's copy, so each has a key of its own.
    const keys = Array.from({ length: 8 }, (_, index) => `thawed${index}`)
    yield* other.write(keys, true)
    yield* Effect.delay(
      node.call("getMany", keys, (calls) => calls.getMany(keys)),
      ROUND_TRIP_MS,
    )
    yield* node.pauseWhile(
      Effect.all([
        each((proxy) => proxy.cut()),
        other.write(keys, true),
        // The store is within reach, but connecting again takes long enough for some gets to come first.
        each((proxy) => proxy.delay(20)),
        Effect.sleep(PAST_THE_LAG_MS),
      ]),
    )
    yield* Effect.forEach(keys, (key, index) => Effect.delay(get(node, key), 10 * index), { concurrency: "unbounded" })
    yield* node.write(keys, true)
  },
)
