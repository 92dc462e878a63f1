import type * as Schema from "effect/Schema"
import { bytesOf } from "../../../BoundedMap.ts"
import { CacheError } from "../../../CacheError.ts"
import type { Copy, Entry, Lifetime, Probe } from "../../../Hooks.ts"
import * as Options from "../../../Options.ts"
import { ownText } from "../../../ownText.ts"
import * as Slot from "../../../store/Slot.ts"
import { exceeds } from "../../runtime/byteLength.ts"
import { copyOf } from "./copy.ts"
import { freeze } from "./freeze.ts"
import { makeJsonCodec } from "./json.ts"
import { traitsOf } from "../schema/traits.ts"

const MAX_VALUE_BYTES = 16 * 1024 * 1024

/** A value made ready for the store. */
export interface Packed {
  readonly times: Slot.Times
  readonly json: string
  /** `undefined` when the value is too large. */
  readonly slot: string | undefined
  /** Zero when the value is not to be stored. */
  readonly ttlMs: number
  readonly from?: Slot.Provenance | undefined
}

/** An entry as the engine sees it. One with a provenance may be given out only while its stamps hold. */
export interface Decoded<A> extends Entry<A> {
  readonly from?: Slot.Provenance | undefined
  /** Tells a refresh that the store has answered the commit of this value, either way. */
  readonly committed?: boolean | undefined
  /** Tells a probe of those that its lookup set off. */
  readonly probes?: ReadonlyArray<Probe> | undefined
}

// A class, for the reason that `Caller` is one.
class DecodedEntry<A> implements Decoded<A> {
  declare readonly value: A
  declare readonly freshUntil: number
  declare readonly expiresAt: number
  declare readonly loadMs: number
  declare readonly origin: Entry<A>["origin"]
  declare readonly copy: Entry<A>["copy"]
  declare readonly size: Entry<A>["size"]
  declare readonly from: Decoded<A>["from"]
  declare readonly isCurrent: undefined

  constructor(
    value: A,
    times: Slot.Times,
    origin: Entry<A>["origin"],
    copy: Entry<A>["copy"],
    size: Entry<A>["size"],
    from: Decoded<A>["from"],
  ) {
    this.value = value
    this.freshUntil = times.freshUntil
    this.expiresAt = times.expiresAt
    this.loadMs = times.loadMs
    this.origin = origin
    this.copy = copy
    this.size = size
    this.from = from
    this.isCurrent = undefined
  }
}

/** An entry as it is kept in the process. The stamp may have been cut from the entry's text, which it must not keep alive. */
export const asCopy = <A>(entry: Decoded<A>, stamp: string): Copy<A> => {
  const size = entry.from === undefined ? entry.size : entry.size! + JSON.stringify(entry.from.basis).length
  return { entry: { ...entry, origin: "local", size }, stamp: ownText(stamp) }
}

/** Turns one version's values into slots and back. `shared` says that several callers may get the same entry. */
export interface ValueCodec<A> {
  readonly version: string
  /** Throws `InvalidValue`, or whatever `lifetime` throws. */
  readonly pack: (value: A, lifetime: (value: A) => Lifetime, now: number, loadMs: number) => Packed
  /** The same, in the format that says what it rests on. */
  readonly withProvenance: (packed: Packed, from: Slot.Provenance) => Packed
  /** The value as a later hit will decode it, so the lookup's own object is never frozen. Throws `InvalidValue`. */
  readonly fromPacked: (packed: Packed, origin: Entry<A>["origin"], shared: boolean) => Decoded<A>
  /** `undefined` when the slot does not decode. The entry may be shared. */
  readonly fromSlot: (slot: string, origin: Entry<A>["origin"]) => Decoded<A> | undefined
  /** `undefined` when the stored text has no slot of this version that decodes. */
  readonly fromStored: (text: string, shared: boolean, known?: Slot.KnownBasis) => Decoded<A> | undefined
}

/** Made out here so that it does not hold the JSON too. */
const copying =
  <A>(value: A): (() => A) =>
  () =>
    copyOf(value)

const deadline = (now: number, millis: number): number => Math.min(Math.floor(now + millis), Slot.NEVER)

/**
 * `retained` says that a strategy may keep values. What a caller may do with a value depends on that and on the Schema,
 * and never on who else asked: it is always frozen, or always the caller's own.
 */
export const make = <A>(
  cache: string,
  schema: Schema.Codec<A, unknown>,
  version: string,
  retained: boolean,
): ValueCodec<A> => {
  const { mutable, inert } = traitsOf(schema.ast)
  const freezes = retained && !mutable
  const refuse = (why: string) => {
    const detail = `the value does not fit the value Schema: ${why}`
    return new CacheError({ cache, reason: { _tag: "InvalidValue", detail } })
  }
  // Loaded values live until their commit. After a burst of them, V8 makes all that their decoder gives in its old
  // generation, which would slow a large hit by a third. So hits have a decoder of their own.
  const forLoads = makeJsonCodec(schema, refuse)
  const { parse } = makeJsonCodec(schema, refuse, true)

  const copier = (value: A, json: string): (() => A) | undefined => {
    if (typeof value !== "object" || value === null || (freezes && freeze(value))) return undefined
    return inert ? copying(value) : () => parse(json)
  }

  const toEntry = (
    value: A,
    json: string,
    times: Slot.Times,
    from: Slot.Provenance | undefined,
    origin: Entry<A>["origin"],
    shared: boolean,
  ): Decoded<A> => {
    const copy = shared || retained ? copier(value, json) : undefined
    const size = retained ? bytesOf(json) : undefined
    return new DecodedEntry(
      value,
      times,
      origin === "store" && from !== undefined ? "stamped" : origin,
      copy,
      size,
      from,
    )
  }

  const read = Slot.reader(version)

  // Nearly every entry is one slot between its brackets, or after its stamp's line, which needs no search.
  const readEntry = (text: string, known: Slot.KnownBasis | undefined) => {
    const cut = text.indexOf("\n")
    if (cut < 0) return read(text, 1, known)
    const isAlone = Slot.stampOf(text) !== undefined && !text.includes("\n", cut + 1)
    return isAlone ? read(text.slice(cut), 1, known) : read(Slot.find(text, version) ?? "", 0, known)
  }

  const decode = (contents: Slot.Contents | undefined, origin: Entry<A>["origin"], shared: boolean) => {
    try {
      return contents && toEntry(parse(contents.json), contents.json, contents, contents.from, origin, shared)
    } catch {
      return undefined
    }
  }

  return {
    version,
    fromSlot: (slot, origin) => decode(read(slot, 0), origin, true),
    fromStored: (text, shared, known) => decode(readEntry(text, known), "store", shared),
    fromPacked: ({ json, times, from }, origin, shared) =>
      toEntry(forLoads.parse(json), json, times, from, origin, shared),
    withProvenance: ({ times, json, slot, ttlMs }, from) => ({
      times,
      json,
      slot: slot && Slot.make(version, times, json, from),
      ttlMs: from.basis.unproven ? 0 : ttlMs,
      from,
    }),
    pack: (value, lifetime, now, loadMs) => {
      const json = forLoads.stringify(value)
      const fits = !exceeds(json, MAX_VALUE_BYTES)
      const { freshMs, staleMs } = lifetime(value)
      const kept = fits && freshMs > 0
      const times = {
        freshUntil: kept ? deadline(now, freshMs) : 0,
        expiresAt: kept ? deadline(now, freshMs + staleMs) : 0,
        loadMs: Math.round(loadMs),
      }
      const slot = fits ? Slot.make(version, times, json) : undefined
      return { times, json, slot, ttlMs: kept ? Options.ttlMillis(freshMs + staleMs) : 0 }
    },
  }
}
