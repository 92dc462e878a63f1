import { Strategy, withBloom, withDistributedMutex, withLocalTier, withLogicalExpiry } from "@seawall/core"
import { Clock, Effect, Exit } from "effect"

const withMutex = (base) => base.pipe(withDistributedMutex())

/** A store whose namespaces are changed by `change`. */
const tampered = (change) => (store) => ({
  open: (cache, onEvent) => Effect.map(store.open(cache, onEvent), (real) => ({ ...real, ...change(real) })),
})

/** A store that runs each operation through `handle`, which is made once for each node. */
const handling = (makeHandle) =>
  tampered((real) => {
    const handle = makeHandle((operation) => Effect.map(real.apply([operation]), ([reply]) => reply))
    return { apply: (operations) => Effect.forEach(operations, handle, { concurrency: "unbounded" }) }
  })

const accepted = Effect.succeed({ _tag: "Accepted" })

/** Releases the key's lease whoever holds it, as a bare `DEL lock` does. It learns the holder from `holders`. */
const unlock = (send, holders, key) => Effect.suspend(() => send({ _tag: "Release", ...holders.get(key), key }))

/** Like `handling`, with the latest grant of each key, which a real store would know by itself. */
const knowingHolders = (handle) => {
  const holders = new Map()
  return handling((send) => {
    const noting = (operation) =>
      Effect.tap(send(operation), (reply) =>
        Effect.sync(() => {
          if (reply._tag === "Granted") holders.set(operation.key, { owner: operation.owner, number: reply.number })
        }),
      )
    return (operation) => handle(operation, noting, (key) => (holders.has(key) ? unlock(send, holders, key) : accepted))
  })
}

const hooked = (name, hooks) => (base) => base.pipe(withDistributedMutex(), Strategy.make({ name, hooks }))

/**
 * Mistakes that are common in tutorials, each with the laws that may be the first to catch it. Where the mistake is in
 * the pipeline, `sound` is that pipeline without it.
 */
export const mistakes = {
  "no lock": {
    caughtBy: ["oneLoader"],
    pipeline: withMutex,
    store: handling(
      (send) => (operation) =>
        Effect.map(send(operation), (reply) => (reply._tag === "Busy" ? { _tag: "Granted", number: 0 } : reply)),
    ),
  },

  "no double check after the lock": {
    caughtBy: ["oneLoader", "progress"],
    pipeline: withMutex,
    store: handling(
      (send) => (operation) =>
        send(operation._tag === "Claim" ? { ...operation, seen: "", told: undefined } : operation),
    ),
  },

  "unlock without the owner's token": {
    caughtBy: ["oneLoader"],
    pipeline: withMutex,
    store: knowingHolders((operation, send, unlock) =>
      Effect.tap(send(operation), (reply) =>
        reply._tag === "Refused" && operation._tag !== "Renew" ? unlock(operation.key) : Effect.void,
      ),
    ),
  },

  "a lease that is never renewed": {
    caughtBy: ["oneLoader"],
    pipeline: withMutex,
    store: handling((send) => (operation) => (operation._tag === "Renew" ? accepted : send(operation))),
  },

  "a waiter that gives up and loads": {
    caughtBy: ["oneLoader"],
    pipeline: withMutex,
    store: handling((send) => {
      const tries = new Map()
      return (operation) =>
        Effect.map(send(operation), (reply) => {
          const count = reply._tag === "Busy" ? (tries.get(operation.key) ?? 0) + 1 : 0
          tries.set(operation.key, count)
          return count > 10 ? { _tag: "Granted", number: 0 } : reply
        })
    }),
  },

  "a commit that ignores invalidation": {
    caughtBy: ["freshness", "noFalseAbsence"],
    pipeline: withMutex,
    store: handling(
      (send) => (operation) =>
        Effect.flatMap(send(operation), (reply) =>
          operation._tag === "Commit" && reply._tag === "Refused" && operation.ttlMs > 0
            ? send({ _tag: "Put", key: operation.key, slot: operation.slot, ttlMs: operation.ttlMs })
            : Effect.succeed(reply),
        ),
    ),
  },

  "an invalidation that drops the lease": {
    caughtBy: ["oneLoader"],
    pipeline: withMutex,
    store: knowingHolders((operation, send, unlock) =>
      Effect.tap(send(operation), operation._tag === "Invalidate" ? unlock(operation.key) : Effect.void),
    ),
  },

  "a cached failure": {
    // A lookup may make its value of the old error.
    caughtBy: ["isolation", "freshness", "noFalseAbsence"],
    sound: withMutex,
    pipeline: hooked(
      "rememberFailures",
      Effect.map(Clock.Clock, (clock) => {
        const failures = new Map()
        return {
          load: (next) => (key) => {
            const last = failures.get(key)
            if (last?.until > clock.currentTimeMillisUnsafe()) return Exit.fail(last.error)
            return Effect.tapError(next(key), (error) =>
              Effect.sync(() => failures.set(key, { error, until: clock.currentTimeMillisUnsafe() + 5_000 })),
            )
          },
        }
      }),
    ),
  },

  "a hand-made memo in a get hook": {
    caughtBy: ["freshness", "noFalseAbsence", "boundedAge"],
    sound: withMutex,
    pipeline: hooked(
      "memo",
      Effect.sync(() => {
        const memo = new Map()
        return {
          get: (next) => (key) =>
            memo.has(key)
              ? Effect.succeed(memo.get(key))
              : Effect.tap(next(key), (value) => Effect.sync(() => memo.set(key, value))),
        }
      }),
    ),
  },

  "a fiber left running": {
    caughtBy: ["isolation"],
    sound: withMutex,
    pipeline: hooked(
      "reportLater",
      Effect.succeed({
        load: (next) => (key) => Effect.tap(next(key), Effect.forkDetach(Effect.delay(Effect.log("loaded"), 60_000))),
      }),
    ),
  },

  "a filter that misses new keys": {
    caughtBy: ["noFalseAbsence"],
    pipeline: (base, { keys }) => base.pipe(withBloom({ capacity: 100, keys })),
    store: tampered((real) => ({ filter: { ...real.filter, add: () => Effect.void } })),
  },

  "a local tier that ignores the feed": {
    caughtBy: ["freshness", "noFalseAbsence", "isolation"],
    pipeline: (base) => base.pipe(withLocalTier()),
    store: (store) => ({
      open: (cache, onEvent) => store.open(cache, (event) => event._tag !== "Changed" && onEvent(event)),
    }),
  },

  "logical expiry that answers absent for a cold key": {
    caughtBy: ["noFalseAbsence", "boundedAge"],
    sound: (base) => base.pipe(withLogicalExpiry({ staleFor: "1 hour" })),
    pipeline: (base) =>
      base.pipe(
        withLogicalExpiry({ staleFor: "1 hour" }),
        Strategy.make({
          name: "assumeWarm",
          hooks: ({ absent }) =>
            Effect.succeed({
              miss: (next) => (key, id, stale) => (stale ? next(key, id, stale) : Effect.succeed(absent)),
            }),
        }),
      ),
  },
}
