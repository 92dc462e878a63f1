import { Deferred, Effect, Option, Schema, type Scope } from "effect"
import type { Cache } from "../Cache.ts"
import { CacheError } from "../CacheError.ts"
import type { CacheContext, Entry, Hooks, Wrap } from "../Hooks.ts"
import type { CacheStore, FeedEvent } from "../store/CacheStore.ts"
import * as Slot from "../store/Slot.ts"
import { openSession } from "./client/sharing.ts"
import { attempt } from "./codec/attempt.ts"
import { makeKeyCodec } from "./codec/key.ts"
import * as ValueCodec from "./codec/value.ts"
import { type Join, makeJoin } from "./load/join.ts"
import { makeLifetimes } from "./load/lifetimes.ts"
import { makeLookups } from "./load/lookup.ts"
import type { Parts } from "./load/parts.ts"
import { makeGate } from "./read/gate.ts"
import { makeGets, valueOf } from "./read/get.ts"
import { safeInLookups } from "./read/insideLookup.ts"
import { makeRuntime } from "./runtime/runtime.ts"
import { arrange, describe, type Spec, strategiesIn } from "./spec.ts"
import { makeCounters, makeLoadDuration } from "./telemetry.ts"
import { agreeOnKeys } from "./write/keyAgreement.ts"
import { enclose } from "./write/transaction.ts"
import { makeWriter } from "./write/writer.ts"

type AnyHooks = Hooks<unknown, unknown, unknown>

const HOOKS = ["get", "fallback", "read", "peek", "miss", "load", "lifetime", "changed", "lease"]

const absentEntry: Entry<unknown> = { value: Option.none(), freshUntil: 0, expiresAt: 0, loadMs: 0, origin: "once" }

/** Joins the wrappers of one hook, first outermost. `undefined` when no strategy has that hook. */
const chain = <Handler>(wraps: ReadonlyArray<Wrap<Handler> | undefined>): Wrap<Handler> | undefined => {
  const present = wraps.filter((wrap) => wrap !== undefined)
  return present.length === 0 ? undefined : (base) => present.reduceRight((next, wrap) => wrap(next), base)
}

/** Builds a cache: opens its session, makes each strategy's hooks, and wraps them round the engine's own steps. */
export const buildCache = (
  spec: Spec,
): Effect.Effect<Cache<unknown, unknown, unknown>, never, CacheStore | Scope.Scope> =>
  Effect.gen(function* () {
    const { name } = spec
    const session = yield* openSession(name)
    const runtime = yield* makeRuntime
    const counters = yield* makeCounters(name)
    const keys = makeKeyCodec(name, spec.key)
    const { idOf, snapshot, shape } = keys
    yield* agreeOnKeys(name, session, { role: "cache", shape })
    const optional = Schema.is(Schema.toType(spec.value))(Option.none())
    const isAbsent = (value: unknown) =>
      optional && (value as Option.Option<unknown> | undefined)?._tag === "None" && Option.isOption(value)

    // The flights need the hooks, and a hook may ask for a reload while the others are still being made.
    const joinReady = Deferred.makeUnsafe<Join<unknown, unknown, unknown>>()
    const context: CacheContext<unknown, unknown, unknown> = {
      name,
      absent: optional ? absentEntry : undefined,
      isAbsent,
      idOf,
      loadTimeoutMs: spec.loadTimeoutMs,
      counters,
      link: session.link,
      filter: session.filter,
      reload: (key, seen) =>
        Effect.flatMap(Deferred.await(joinReady), (join) =>
          attempt(() => Effect.asVoid(join("reload", key, idOf(key), seen ? Slot.header(codec.version, seen) : ""))),
        ),
    }

    // The feed is delivered in the middle of other callers' writes, which a broken hook must not fail.
    const contained = (strategy: string, changed: (event: FeedEvent) => void) => (event: FeedEvent) => {
      try {
        changed(event)
      } catch (error) {
        runtime.fork(Effect.logError(`Cache "${name}": the changed hook of strategy "${strategy}" threw`, error))
      }
    }

    const strategies = arrange([...strategiesIn(runtime.context), ...spec.strategies])
    const all: Array<AnyHooks> = []
    for (const strategy of strategies) {
      const hooks = yield* strategy.hooks(context)
      const unknown = Object.keys(hooks).find((hook) => !HOOKS.includes(hook))
      if (unknown !== undefined) {
        const message = `Cache "${name}": strategy "${strategy.name}" has an unknown hook "${unknown}". The hooks are ${HOOKS.join(", ")}.`
        return yield* Effect.die(new Error(message))
      }
      if (hooks.changed) yield* session.subscribe(contained(strategy.name, hooks.changed))
      all.push(hooks)
    }
    const reading = all.map((hooks) => safeInLookups(hooks, idOf, context.absent))
    const wraps = {
      get: chain(reading.map((hooks) => hooks.get)),
      read: chain(reading.map((hooks) => hooks.read)),
      peek: all.find((hooks) => hooks.read)?.peek,
      miss: chain(reading.map((hooks) => hooks.miss)),
      load: chain(all.map((hooks) => hooks.load)),
      lifetime: chain(all.map((hooks) => hooks.lifetime)),
    }

    const retained = wraps.get !== undefined || wraps.read !== undefined
    const { sponsored, ttlMs } = spec
    const codec = ValueCodec.make(name, spec.value, spec.version, retained)
    let marks = 0
    const parts: Parts<unknown> = { name, runtime, session, codec, counters, retained, sponsored, mark: () => ++marks }
    const lifetimes = makeLifetimes({ name, ttlMs, isAbsent, hooks: wraps.lifetime })
    const gate = makeGate(parts, lifetimes)
    const lookups = makeLookups(parts, {
      lookup: spec.lookup,
      hooks: wraps.load,
      enclose: (load) => enclose(undefined, () => load),
      timeoutMs: spec.loadTimeoutMs,
      duration: yield* makeLoadDuration(name),
    })
    const join = yield* makeJoin(parts, { gate, lookups, lifetimes, policy: all.find((hooks) => hooks.lease)?.lease })
    yield* Deferred.succeed(joinReady, join)
    const { changeKey, ...writer } = makeWriter({ name, idOf, session, runtime, counters })

    const set = (key: unknown, value: unknown) =>
      attempt(() => {
        const packed = codec.pack(value, () => lifetimes.of(value, key), runtime.now(), 0)
        // A value that would not decode is refused here, since no reader would say so.
        codec.fromPacked(packed, "once", false)
        const { slot, ttlMs } = packed
        const change = changeKey("set", key, (id) =>
          slot !== undefined && ttlMs > 0
            ? { _tag: "Put", key: id, slot, ttlMs }
            : { _tag: "Invalidate", key: id, intent: undefined },
        )
        if (slot !== undefined) return change
        const detail = "the value is over 16 MiB, so it was not stored. The old value is gone."
        return Effect.andThen(
          change,
          Effect.fail(new CacheError({ cache: name, reason: { _tag: "InvalidValue", detail } })),
        )
      })

    // The row may be new to the filter, which would reject it again once this entry had expired.
    const refresh = (key: unknown) =>
      attempt(() => {
        const id = idOf(key)
        return Effect.map(Effect.andThen(session.admit(id), join("refresh", snapshot(key, id), id, "")), (entry) =>
          valueOf(entry!),
        )
      })

    return {
      ...writer,
      ...makeGets(parts, keys, gate, join, wraps),
      set,
      refresh,
      stats: Effect.sync(() => ({ ...counters })),
      strategies: describe(strategies),
    }
  })
