import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { Cache } from "../Cache.ts"
import type { CacheContext, Entry } from "../Hooks.ts"
import type { CacheStore } from "../store/CacheStore.ts"
import * as Slot from "../store/Slot.ts"
import { heardNow } from "./tags/heard.ts"
import { openSession } from "./session/sharing.ts"
import { attempt } from "./codec/attempt.ts"
import { makeKeyCodec } from "./codec/key/key.ts"
import { same } from "./codec/value/same.ts"
import * as ValueCodec from "./codec/value/value.ts"
import { storedVersion, underScheme } from "./codec/version.ts"
import { type AnyHooks, contained, hooksOf, joinHooks } from "./hooks.ts"
import { inBatches } from "./lookup/batches.ts"
import { makeDependencies } from "./tags/dependencies.ts"
import { makeDerivation } from "./tags/derivation.ts"
import { type Join, makeJoin } from "./load/join.ts"
import { makeLifetimes } from "./load/lifetimes.ts"
import { makeLookups } from "./lookup/lookup.ts"
import { makeNamespaces } from "./tags/namespaces.ts"
import type { Parts } from "./parts.ts"
import { makeProve } from "./tags/prove.ts"
import { DEFAULT_CONCURRENCY, makeReloader } from "./load/reloader.ts"
import { makeResults } from "./load/results.ts"
import { oneByOne } from "./lookup/source.ts"
import { makeTagging } from "./tags/tagging.ts"
import { makeVerify } from "./tags/verify.ts"
import { makeGate } from "./read/gate.ts"
import { makeGets } from "./read/get.ts"
import { mustNotLoad } from "./read/getSuccess.ts"
import { makeListings } from "./read/listings.ts"
import { makeMissOfEntry } from "./read/misses.ts"
import { makeStoreReads } from "./read/storeReads.ts"
import { makeRuntime } from "./runtime/runtime.ts"
import { makeRefresh } from "./write/refresh.ts"
import { makeSet } from "./write/set.ts"
import { arrange, describe, type Spec, strategiesIn } from "./spec.ts"
import { makeCounters, makeLoadDuration, statsOf } from "./telemetry.ts"
import { agreeOnKeys } from "./write/keyAgreement.ts"
import { carried } from "./write/levels.ts"
import { enclose } from "./write/transaction.ts"
import { makeWriter } from "./write/writer.ts"

type AnyContext = CacheContext<unknown, unknown, unknown>

const absentEntry: Entry<unknown> = { value: Option.none(), freshUntil: 0, expiresAt: 0, loadMs: 0, origin: "once" }

/** Builds a cache: opens its session, makes each strategy's hooks, and wraps them round the engine's own steps. */
export const buildCache = (
  spec: Spec,
): Effect.Effect<Cache<unknown, unknown, unknown>, never, CacheStore | Scope.Scope> =>
  Effect.gen(function* () {
    const { name, sponsored, ttlMs, source } = spec
    const namespaces = yield* makeNamespaces(openSession)
    const session = yield* openSession(name)
    const runtime = yield* makeRuntime
    const counters = yield* makeCounters(name)
    const keys = makeKeyCodec(name, spec.key)
    const { idOf, shape, spelled, spelling } = keys
    yield* agreeOnKeys(name, session, { role: "cache", shape })
    const optional = Schema.is(Schema.toType(spec.value))(Option.none())
    const isAbsent = (value: unknown) =>
      optional && (value as Option.Option<unknown> | undefined)?._tag === "None" && Option.isOption(value)
    const { changeKey, invalidateAs, ...writer } = makeWriter({
      name,
      idOf,
      session,
      runtime,
      counters,
      holdMs: spec.holdMs,
    })

    // The engine needs the hooks, and a hook may call on the engine while the others are still being made.
    const ready = Deferred.makeUnsafe<{ readonly join: Join<unknown, unknown, unknown> } & Pick<AnyContext, "stored">>()
    const load = (kind: "reload" | "probe", key: unknown, seen: Slot.Times | undefined) =>
      Effect.flatMap(Deferred.await(ready), ({ join }) =>
        attempt(() => join(kind, spelled(key), idOf(key), seen ? Slot.header(codec.version, seen) : "")),
      )
    const mayLoad = (fiber: Fiber.Fiber<unknown, unknown>) => !mustNotLoad(fiber, session)
    const all: Array<AnyHooks> = []
    const strategies = arrange([...strategiesIn(runtime.context), ...spec.strategies])
    const context: AnyContext = {
      name,
      strategies: describe(strategies),
      absent: optional ? absentEntry : undefined,
      isAbsent,
      isSame: same,
      idOf,
      keySpelling: spelling,
      loadTimeoutMs: spec.loadTimeoutMs,
      counters,
      changesHeard: heardNow,
      link: session.link,
      filter: session.filter,
      invalidate: writer.invalidate,
      stored: (key, id) => Effect.flatMap(Deferred.await(ready), ({ stored }) => stored(spelled(key), id)),
      reload: (key, seen) =>
        Effect.withFiber((fiber) => (mayLoad(fiber) ? Effect.asVoid(load("reload", key, seen)) : Effect.void)),
      reloader: yield* makeReloader({
        name,
        runtime,
        together: "maxBatch" in source ? source.maxBatch : 1,
        load,
        concurrency: () => all.find((hooks) => hooks.reloads)?.reloads?.concurrency ?? DEFAULT_CONCURRENCY,
        mayLoad,
      }),
    }

    for (const strategy of strategies) {
      const hooks = contained(yield* hooksOf(strategy, context), (hook, thrown) => {
        runtime.fork(Effect.logError(`Cache "${name}": the ${hook} hook of strategy "${strategy.name}" threw`, thrown))
      })
      if (hooks.changed) yield* session.subscribe(hooks.changed)
      all.push(hooks)
    }
    const wraps = joinHooks(all, context, "lookupMany" in source, mayLoad)

    const { copies } = wraps
    const retained = wraps.get !== undefined || wraps.read !== undefined
    const codec = ValueCodec.make(
      name,
      spec.value,
      underScheme(storedVersion(spec.value, spec.version), wraps.tagScheme),
      retained || copies !== undefined,
    )
    let marks = 0
    const mark = () => ++marks
    const warned = new Set<string>()
    const warnOnce = (what: string) => {
      if (!warned.has(what)) runtime.fork(Effect.logWarning(`Cache "${name}": ${what}`))
      warned.add(what)
    }
    const parts: Parts<unknown> = {
      name,
      runtime,
      session,
      namespaces,
      codec,
      counters,
      retained,
      copies,
      sponsored,
      mark,
      warnOnce,
    }
    const lifetimes = makeLifetimes({ name, ttlMs, isAbsent, hooks: wraps.lifetime, warnOnce })
    const tagging = spec.tags && makeTagging(name, spec.tags, sponsored)
    // A change no longer reaches the stamp of a key's other spelling, so what was made from that must be a miss.
    const edition = [codec.version, tagging && "tags", spelling].filter((part) => part !== undefined).join("+")
    const dependencies = yield* makeDependencies(parts, edition, lifetimes)
    const derivation = yield* makeDerivation(parts, codec.version)
    if (wraps.tagScheme !== undefined) derivation.found()
    const gate = makeGate(parts, lifetimes, tagging, dependencies)
    const verify = makeVerify(parts)
    const storeReads = makeStoreReads(parts, verify, yield* makeListings(parts))
    const lookups = makeLookups(parts, {
      source:
        "lookupMany" in source
          ? inBatches(parts, { ...source, idOf, optional, timeoutMs: spec.loadTimeoutMs, hooks: wraps.call })
          : oneByOne(parts, source.lookup),
      hooks: wraps.load,
      enclose: (load) => enclose(undefined, () => carried(load)),
      timeoutMs: spec.loadTimeoutMs,
      duration: yield* makeLoadDuration(name),
    })
    const resultOptions = { gate, lifetimes, tagging, prove: makeProve(parts, derivation), derivation }
    const results = makeResults(parts, resultOptions)
    const join = yield* makeJoin(parts, { gate, lookups, results, verify, policy: wraps.lease })
    const missOfEntry = makeMissOfEntry(parts, lifetimes)
    const { stored, ...gets } = makeGets(parts, {
      keys,
      gate,
      missOfEntry,
      storeReads,
      dependencies,
      join,
      wraps,
      context,
    })
    yield* Deferred.succeed(ready, { join, stored })
    const set = makeSet(parts, keys, resultOptions, { changeKey, invalidateAs })

    return {
      ...writer,
      ...gets,
      set,
      refresh: makeRefresh(parts, keys, join, gets.get, invalidateAs),
      stats: Effect.sync(() => statsOf(counters)),
      strategies: context.strategies,
    }
  })
