import * as Arrays from "effect/Array"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Result from "effect/Result"
import { limits } from "../../limits.ts"
import type { Cache } from "../../Cache.ts"
import type { CacheError } from "../../CacheError.ts"
import type { CacheContext, Entry, Hooks, Probe } from "../../Hooks.ts"
import { attempt, failOrDie } from "../codec/attempt.ts"
import type { KeyCodec } from "../codec/key/key.ts"
import type { Decoded } from "../codec/value/value.ts"
import type { Gate, Miss } from "../load/caller.ts"
import type { Dependencies } from "../tags/dependencies.ts"
import type { Join } from "../load/join.ts"
import { attributeToLoad, mayBeInLoad } from "../lookup/currentLoad.ts"
import type { Parts } from "../parts.ts"
import type { RunningLoad } from "../lookup/runningLoad.ts"
import { asCallerOf } from "../lookup/sponsor.ts"
import { lazily } from "../runtime/lazily.ts"
import { mustNotLoad, notCached, withoutLoading } from "./getSuccess.ts"
import { CurrentMiss, type MissOfEntry } from "./misses.ts"
import { type OnRead, Reader } from "./readers.ts"
import type { StoreReads } from "./storeReads.ts"

export const valueOf = <A>(entry: Entry<A>): A => (entry.copy === undefined ? entry.value : entry.copy())

/** A get for a caller that has no fiber. */
export type CallbackGet<K, A, E> = (key: K, done: (exit: Exit.Exit<A, E | CacheError>) => void) => void

/** By their cache's `get`, where no hook needs a fiber for each caller. */
export const callbackGets: WeakMap<object, CallbackGet<never, unknown, unknown>> = new WeakMap()

export interface GetOptions<K, A, E> {
  readonly keys: KeyCodec<K>
  readonly gate: Gate<A>
  readonly missOfEntry: MissOfEntry<A>
  readonly storeReads: StoreReads<A>
  readonly dependencies: Dependencies<A>
  readonly join: Join<K, A, E>
  readonly wraps: Pick<Hooks<K, A, E>, "get" | "read" | "peek" | "miss">
  readonly context: CacheContext<unknown, unknown, unknown>
}

/** The path of a read, from the `get` hooks through the `read` hooks and the store to the `miss` hooks and a flight. */
export const makeGets = <K, A, E>(
  parts: Parts<A>,
  {
    keys: { idOf, snapshot, bare },
    gate,
    missOfEntry,
    storeReads,
    dependencies,
    join,
    wraps,
    context,
  }: GetOptions<K, A, E>,
): Pick<Cache<K, A, E>, "get" | "getMany" | "getSuccess"> & Pick<CacheContext<K, A, E>, "stored"> => {
  type Read = Effect.Effect<Entry<A>, E | CacheError>
  type Get = Effect.Effect<A, E | CacheError>
  const { name, runtime, session, counters, copies, sponsored, mark } = parts

  const awaitLoad = (key: K, id: string, { cause, seen }: Miss): Read => {
    counters.misses++
    counters.missesByCause[cause]++
    return join("get", key, id, seen, cause) as Read
  }
  const miss = wraps.miss?.((key, id) => Effect.withFiber((fiber) => awaitLoad(key, id, fiber.getRef(CurrentMiss))))

  const currentLoad = () => attributeToLoad(Fiber.getCurrent()!)

  const afterMiss = <T>(
    reader: Reader<A>,
    entry: Decoded<A> | undefined,
    checked: number,
    known: Miss | undefined,
    select: (entry: Entry<A>) => T,
  ) => {
    const why = known ?? missOfEntry(reader, entry!)
    const found = Effect.withFiber((fiber): Read => {
      if (mustNotLoad(fiber, session)) return notCached
      const key = reader.key as K
      if (miss === undefined) return awaitLoad(key, reader.id, why)
      const stale = entry && gate(reader, { _tag: "Stale", entry, asked: reader.asked, checked })
      if (stale) return miss(key, reader.id, entry)
      return Effect.provideService(miss(key, reader.id, undefined), CurrentMiss, why)
    })
    return Effect.map(found, (loaded) => {
      storeReads.note(reader.id, loaded)
      return select(loaded)
    })
  }

  /** Whether a reader may have what the store gave. */
  const isHit = (reader: Reader<A>, entry: Decoded<A> | undefined, checked: number): entry is Decoded<A> => {
    const hit = entry !== undefined && gate(reader, { _tag: "Stored", entry, asked: reader.asked, checked })
    if (!hit) copies?.drop(reader.id)
    else if (entry.origin === "local") counters.localHits++
    else counters.storeHits++
    return hit
  }

  /** Gives `resume` what `select` makes of the entry. A hit takes no further step. */
  const answering =
    <T>(select: (entry: Entry<A>) => T, resume: (rest: Effect.Effect<T, E | CacheError>) => void): OnRead<A> =>
    (reader, entry, checked, why) =>
      runtime.contain(
        resume,
        isHit(reader, entry, checked) ? Effect.succeed(select(entry)) : afterMiss(reader, entry, checked, why, select),
      )

  const readStore =
    <T>(select: (entry: Entry<A>) => T) =>
    (key: K, id: string): Effect.Effect<T, E | CacheError> =>
      Effect.callback((resume) => {
        const onRead = answering(select, resume)
        const within = currentLoad()
        if (within === undefined) return storeReads.read(new Reader(key, id, mark(), within, 0, onRead))
        return dependencies.before(within, [id], () => {
          storeReads.keepTogether()
          storeReads.read(new Reader(key, id, mark(), within, 0, onRead))
        })
      })
  const unhooked = readStore((entry) => entry)
  const readEntry = wraps.read?.(unhooked) ?? unhooked
  const readValue = wraps.read
    ? (key: K, id: string): Get => Effect.map(readEntry(key, id), valueOf)
    : readStore(valueOf)

  // A probe that took this cache's word would agree with an entry that was made from the same old value.
  const readAndProbe = (key: K, id: string, probes: Array<Probe>): Get =>
    Effect.flatMap(readEntry(key, id), (seen) =>
      seen.origin === "once"
        ? Effect.succeed(valueOf(seen))
        : Effect.map(context.reloader.probe(key, id, seen), (outcome) => {
            probes.push({ cache: context, key, id, seen, outcome })
            return valueOf(seen)
          }),
    )

  const probesOf = (load: RunningLoad | undefined) => (load?.tracks ? load.probes : undefined)

  const readAsCaller = (key: K, id: string, within: RunningLoad | undefined) => {
    const probes = probesOf(within)
    const read = probes ? readAndProbe(key, id, probes) : readValue(key, id)
    // A hook may fork a reload, which must be able to show whose context it has.
    return sponsored ? asCallerOf(read, name, id) : read
  }

  const { peek } = wraps
  const getOne = lazily((key: K, fiber): Get => {
    const within = attributeToLoad(fiber)
    const peeking = peek !== undefined && within === undefined
    // Only valid keys are ever kept, so a primitive needs no check, and a number no text, unless it misses.
    const primitive = typeof key === "number" || (bare && typeof key === "string")
    const kept = peeking && primitive ? peek(key) : undefined
    if (kept !== undefined) return kept
    let id: string
    try {
      id = idOf(key)
    } catch (error) {
      return failOrDie(error)
    }
    return (peeking && !primitive ? peek(id) : undefined) ?? readAsCaller(snapshot(key, id), id, within)
  })
  const hooked = wraps.get?.(getOne) ?? getOne
  const getAsCaller = (key: K): Get =>
    Effect.suspend(() => {
      const id = Result.try(() => idOf(key))
      return Result.isSuccess(id) ? asCallerOf(hooked(key), name, id.success) : hooked(key)
    })
  const get = sponsored && wraps.get ? getAsCaller : hooked

  /** Where no hook needs a fiber for each caller, only the misses get one. */
  const getTogether = (keys: ReadonlyArray<K>) => {
    const ids = keys.map(idOf)
    return Effect.callback<Array<A>, E | CacheError>((resume) => {
      const values = keys.map((): A | undefined => undefined) as Array<A>
      const unfinished: Array<Effect.Effect<unknown, E | CacheError>> = []
      const within = currentLoad()
      let remaining = keys.length
      const snapshots = ids.map((id, index) => snapshot(keys[index]!, id))
      const onRead: OnRead<A> = (reader, entry, checked, why) => {
        const { index } = reader
        if (isHit(reader, entry, checked)) values[index] = valueOf(entry)
        else unfinished.push(afterMiss(reader, entry, checked, why, (entry) => (values[index] = valueOf(entry))))
        if (--remaining > 0) return
        if (unfinished.length === 0) return runtime.contain(resume, Effect.succeed(values))
        runtime.contain(resume, Effect.as(Effect.all(unfinished, { concurrency: "unbounded", discard: true }), values))
      }
      // The misses begin together in any case, once the last key has been read.
      const readAll = () => {
        const split = ids.length < limits.keysToSplit || ids.length > limits.batch ? 0 : Math.floor(ids.length / 3)
        ids.forEach((id, index) => {
          if (index === split && split > 0) storeReads.sendEarly()
          if (index === split) storeReads.keepTogether()
          storeReads.read(new Reader(snapshots[index], id, mark(), within, index, onRead))
        })
      }
      return within === undefined ? readAll() : dependencies.before(within, ids, readAll)
    })
  }

  const direct = wraps.get === undefined && wraps.read === undefined && !sponsored
  // A fiber for each hit would add a third to its cost.
  const withoutFiber: CallbackGet<K, A, E> = (key, done) => {
    if (mayBeInLoad()) return void Effect.runForkWith(runtime.context)(get(key)).addObserver(done)
    const finish = (rest: Get) =>
      Exit.isExit(rest) ? done(rest as Exit.Exit<A>) : runtime.fork(rest).addObserver(done)
    try {
      const id = idOf(key)
      storeReads.read(new Reader(snapshot(key, id), id, mark(), undefined, 0, answering(valueOf, finish)))
    } catch (error) {
      finish(failOrDie(error))
    }
  }
  if (direct) callbackGets.set(get, withoutFiber as CallbackGet<never, unknown, unknown>)

  const getSome = (keys: ReadonlyArray<K>) =>
    attempt(() => {
      if (direct && keys.length > 0 && !probesOf(currentLoad())) return getTogether(keys)
      storeReads.keepTogether()
      return Effect.forEach(keys, (key) => get(key), { concurrency: "unbounded" })
    })

  const getMany = (keys: Iterable<K>) => {
    const list = Array.from(keys)
    if (list.length <= limits.keysAtOnce) return getSome(list)
    return Effect.map(Effect.forEach(Arrays.chunksOf(list, limits.keysAtOnce), getSome), Arrays.flatten)
  }

  const getSuccess = (key: K) => withoutLoading(get(key), session)

  const stored: CacheContext<K, A, E>["stored"] = (key, id) =>
    Effect.callback((resume) => {
      const onRead: OnRead<A> = (reader, entry, checked) => {
        const passes = (_tag: "Stored" | "Stale") =>
          entry && gate(reader, { _tag, entry, asked: reader.asked, checked })
        const fresh = passes("Stored") === true
        runtime.contain(resume, Effect.succeed(entry && (fresh || passes("Stale")) ? { entry, fresh } : undefined))
      }
      storeReads.read(new Reader(key, id, mark(), undefined, 0, onRead))
    })

  return { get, getMany, getSuccess, stored }
}
