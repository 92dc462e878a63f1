/**
 * What becomes of a lookup's value on its way to the store and to the callers.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import type { UnstoredCause } from "../../Cache.ts"
import type { Entry } from "../../Hooks.ts"
import { newToken } from "../runtime/token.ts"
import { hasHeardSince } from "../tags/heard.ts"
import { failOrDie } from "../codec/attempt.ts"
import { asCopy, type Decoded, type Packed } from "../codec/value/value.ts"
import { type Caller, type Gate, through } from "./caller.ts"
import type { Answers, Flight, Outcome, Waiter } from "./flight.ts"
import type { Derivation } from "../tags/derivation.ts"
import { Grounds } from "../tags/grounds.ts"
import type { Lifetimes } from "./lifetimes.ts"
import { CROSSED } from "../lookup/bareUses.ts"
import { type RunningLoad, shelfOf } from "../lookup/runningLoad.ts"
import { SHELF_FULL } from "../lookup/shelf.ts"
import type { Parts } from "../parts.ts"
import type { Proof, Prove } from "../tags/prove.ts"
import type { OpenNamespace } from "../tags/namespaces.ts"
import type { Tagging } from "../tags/tagging.ts"
import { withIsCurrent } from "../tags/verify.ts"

/** A load's value, made ready for the store. */
export interface Result {
  readonly load: RunningLoad
  readonly packed: Packed
  readonly storable: boolean
  /** Why it would not be stored even if nothing had changed and the store were up. */
  readonly unfit: UnstoredCause | undefined
  readonly tags: ReadonlySet<string> | undefined
  /** Only for a value that has tags or dependencies. */
  readonly proof: Proof | undefined
  /** Whether the store has answered a refresh's commit of it. */
  readonly committed?: boolean | undefined
}

export interface Results<K, A, E> {
  /** Whether the tags' logs must be read beside a claim, as the load that follows may have tags. */
  readonly needsPositions: () => boolean
  /** Encodes a value. It gives a way to prove it too, where it rests on anything. Throws what its callers are to get. */
  readonly pack: (
    key: K,
    load: RunningLoad,
    value: A,
  ) => Result & { readonly proving: Effect.Effect<Proof> | undefined }
  readonly withProof: (result: Result, proof: Proof, lease: number) => Result
  /** Offers a result to each waiter. Its key had not changed by the mark `unchanged`, and it was stored with `stamp`. */
  readonly offer: (
    flight: Flight<K, A, E>,
    result: Result,
    origin: Entry<A>["origin"],
    unchanged: number,
    stamp?: string,
  ) => void
  /** What a get inside a lookup goes on with after a miss, if it needs no load: a shelved value, or an inner error. */
  readonly withoutLoad: (waiter: Waiter<A, E>) => Outcome<A, E> | undefined
  /** Tells the lookups that these waiters are part of that they are about to be given a load's failure. */
  readonly noteFailures: (load: RunningLoad, answers: Answers<A, E>) => void
  /** Makes a load that is given another's error rest on what that one read. */
  readonly shareFailure: (load: RunningLoad) => (caller: Caller) => void
  /** The mark from which a caller needs a later load. A failure is as old as a value to whoever began after a change. */
  readonly overtakenAt: (load: RunningLoad) => number
}

export interface ResultOptions<K, A> {
  readonly gate: Gate<A>
  readonly lifetimes: Lifetimes<K, A>
  readonly tagging: Tagging<K, A> | undefined
  readonly prove: Prove
  readonly derivation: Derivation
}

export const makeResults = <K, A, E>(
  { name, runtime, session, codec, namespaces, retained, copies, warnOnce }: Parts<A>,
  { gate, lifetimes, tagging, prove, derivation }: ResultOptions<K, A>,
): Results<K, A, E> => {
  const logs = namespaces.tags.logs!
  /** Whether any load has had tags, or `undefined` before the first has ended. `Tags.add` gives no earlier sign. */
  let hasTags: boolean | undefined = tagging && true

  const restsOnAnything = ({ tags, stamps, proven }: Grounds) => tags.size > 0 || stamps.size > 0 || !proven

  const gather = (load: RunningLoad) => {
    const grounds = load.grounds?.gather()
    if (grounds?.bare || load.bareUses!.count === load.bareUsesBefore) return grounds
    warnOnce(CROSSED)
    load.ground().followAll()
    return Object.assign(grounds ?? new Grounds(), { proven: false })
  }

  const unfitOf = (value: A, { slot, ttlMs }: Packed): UnstoredCause | undefined => {
    if (slot === undefined) return "tooLarge"
    if (ttlMs > 0) return undefined
    return lifetimes.isUnkeptAbsence(value) ? "notFound" : "zeroTtl"
  }

  /** Stands for this cache on a shelf. Another of its name may have another Schema. */
  const cache = {}

  /** Tells this cache's keys from those of all others. */
  const prefix = newToken()

  const reuse = (waiter: Waiter<A, E>) => {
    const shelf = shelfOf(waiter)
    const shelved = shelf?.find<A>(cache, waiter.id)
    const outcome = shelved && through(gate, waiter, { _tag: "Shelved", checked: 0, ...shelved })
    if (outcome !== undefined) shelf!.reuses++
    return outcome
  }

  /** The grounds of a result that a lookup waits for and that is not stored. They follow its own key and tags too. */
  const groundsToShelve = ({ id, waiters }: Flight<K, A, E>, { load, tags }: Result) => {
    if (!Array.from(waiters).some(({ within }) => within?.tracks)) return undefined
    const grounds = load.ground()
    grounds.follow(session.stamps.heard, [id], load.heardAt)
    if (tags !== undefined && tags.size > 0) grounds.follow(namespaces.tags.stamps.heard, [...tags], load.heardAt)
    return grounds
  }

  return {
    withoutLoad: (waiter) => {
      const { within, kind, id } = waiter
      if (within === undefined || kind !== "get") return undefined
      for (const load of within.served()) load.missed(prefix + id)
      return reuse(waiter) ?? (within.innerErrors?.take(prefix + id) as Outcome<A, E> | undefined)
    },

    noteFailures: (load, answers) => {
      for (const [{ within, kind, id, began }, failure] of answers) {
        if (kind === "get") within?.innerErrors?.note(prefix + id, failure)
        // No commit shows that the key was unchanged from the load's beginning until this lookup took its stamp.
        if (within?.tracks && began > load.began) Object.assign(within.ground(), { onOldError: true, proven: false })
      }
    },

    needsPositions: () => hasTags ?? logs.areOutdated(),

    pack: (key, load, value) => {
      const read = gather(load)
      if (read?.onOldError) load.ground().onOldError = true
      const now = runtime.now()
      const lifetime = (value: A) => (read ? lifetimes.within(read, value, key, now) : lifetimes.of(value, key))
      const packed = load.scope.runInAsyncScope(() => codec.pack(value, lifetime, now, load.tookMs))
      if (packed.slot === undefined) {
        runtime.fork(Effect.logWarning(`Cache "${name}": a value is over 16 MiB, so it is returned but not stored.`))
      }
      // Whoever began after its deadline must not share it.
      if (read !== undefined) read.proven &&= now < read.deadline
      const own = tagging && load.scope.runInAsyncScope(() => tagging.of(value, key))
      if (read !== undefined && (read.stamps.size > 0 || [...read.tags].some((tag) => !own?.includes(tag)))) {
        derivation.found()
      }
      let grounds = read
      if (own !== undefined) {
        grounds ??= new Grounds()
        // The function's tags come first, where a reader looks for them.
        grounds.tags = new Set([...own, ...grounds.tags])
      }
      hasTags ||= grounds !== undefined && grounds.tags.size > 0
      const storable = grounds?.keptOut === undefined
      const unfit = grounds?.keptOut ?? unfitOf(value, packed)
      const tags = grounds?.tags
      if (grounds === undefined || !storable || (tagging === undefined && !restsOnAnything(grounds))) {
        return { load, packed, storable, unfit, tags, proof: undefined, proving: undefined }
      }
      const { positions, heardAt, began, storeDown } = load
      const proving = prove({
        grounds,
        tagged: tagging !== undefined,
        positions,
        heardAt,
        began,
        storeDown,
        ttlMs: packed.ttlMs,
      })
      return { load, packed, storable, unfit, tags, proof: undefined, proving }
    },

    withProof: ({ load, packed, storable, unfit, tags }, proof, lease) => {
      // The lease's number tells other processes that all of the value was read after that was granted.
      const from = {
        loadedAt: Math.floor(runtime.now()),
        lease: load.mayRestOnOlderLoad ? 0 : lease,
        basis: proof.basis,
      }
      return { load, packed: codec.withProvenance(packed, from), storable, unfit, tags, proof }
    },

    offer: (flight, result, origin, unchanged, stamp) => {
      const { load, packed, storable, proof, committed } = result
      const grounds = origin === "store" ? undefined : groundsToShelve(flight, result)
      let entry: Decoded<A>
      try {
        // Without the store, only this process's own holds are known.
        const isHeld = (each: OpenNamespace | undefined) => each?.wasHolding(load.startedAt) === true
        const held =
          origin === "outage" &&
          (isHeld(session) ||
            isHeld(namespaces.tags) ||
            proof?.names?.some(({ cache }) => isHeld(namespaces.find(cache))))
        const unwatched = proof !== undefined && proof.names === undefined
        const kept = held || unwatched || (origin === "outage" && load.mayRestOnOlderLoad) ? "once" : origin
        entry = codec.fromPacked(packed, kept, retained || flight.waiters.size > 1 || grounds !== undefined)
      } catch (error) {
        return flight.answer((waiter) => (waiter.began < unchanged ? failOrDie(error) : undefined))
      }
      if (stamp !== undefined) copies!.keep(flight.id, asCopy(entry, stamp))
      if (retained && proof?.names !== undefined) entry = withIsCurrent(entry, namespaces, proof.names, proof.heardAt)
      if (committed || load.probes) entry = { ...entry, committed, probes: load.probes }
      const checked = proof?.checked ?? Infinity
      const loaded = { _tag: "Loaded", entry, began: load.began, unchanged, storable, checked, grounds } as const
      if (grounds === undefined || packed.times.freshUntil === 0)
        return flight.answer((waiter) => through(gate, waiter, loaded))
      for (const waiter of flight.waiters) {
        const shelf = waiter.began < load.began ? shelfOf(waiter) : undefined
        if (shelf?.put(cache, flight.id, { entry, storable, grounds }) === "full") warnOnce(SHELF_FULL)
      }
      flight.answer((waiter) => through(gate, waiter, loaded) ?? reuse(waiter))
    },

    // It is not known which tag or inner key has changed, so any may have.
    overtakenAt: ({ heardAt, grounds, began, overtaken }) =>
      hasHeardSince(heardAt) && (tagging !== undefined || (grounds !== undefined && restsOnAnything(grounds.gather())))
        ? began
        : overtaken,

    shareFailure: (load) => {
      const grounds = gather(load) ?? new Grounds()
      grounds.bare = false
      // Nothing shows that its tags have not changed since it began, nor what a lookup that was turned away would have read.
      grounds.proven &&= tagging === undefined && grounds.tags.size === 0 && load.lookingUp
      grounds.tags = new Set()
      return (caller) => {
        if (!caller.within?.tracks) return
        caller.within.ground().bound(lifetimes.boundOf(undefined))
        caller.within.ground().shared.add(grounds)
        caller.within.ground().followAll()
        caller.within.ground().unanswered.delete(caller)
      }
    },
  }
}
