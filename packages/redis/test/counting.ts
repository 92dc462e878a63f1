import { CacheStore, Pipeline } from "@seawall/core"
import { Effect, Schema } from "effect"
import { connect } from "./support.ts"

/** Runs an effect on a store of its own, and counts the calls that it makes of that store. */
export const counting = Effect.fnUntraced(function* (layer) {
  const inner = yield* connect(layer)
  const calls = []
  const counted = (namespace, name) => (list) => {
    // The renewal of an earlier load's lease may still be queued.
    if (list[0]?._tag !== "Renew") calls.push(name)
    return namespace[name](list)
  }
  const open = (...args) =>
    Effect.map(inner.open(...args), (namespace) => ({
      ...namespace,
      ...Object.fromEntries(["read", "readStamps", "apply"].map((name) => [name, counted(namespace, name)])),
    }))
  return {
    run: Effect.provideService(CacheStore, { open }),
    callsOf: (effect) =>
      Effect.map(
        Effect.andThen(
          Effect.sync(() => (calls.length = 0)),
          effect,
        ),
        () => [...calls],
      ),
  }
})

export const echo = (name, tags) =>
  Pipeline.make({
    name,
    value: Schema.String,
    ttl: "1 hour",
    lookupMany: (keys) => Effect.succeed(keys.map((key) => [key, key])),
    tags,
  })
