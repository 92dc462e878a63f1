import { Exit, Schema, SchemaAST, type SchemaIssue, SchemaParser } from "effect"
import * as SchemaJITCompiler from "effect/schema/SchemaJITCompiler"
import * as Bloom from "../Bloom.ts"
import { CacheError } from "../CacheError.ts"
import type { Entry, Lifetime } from "../Hooks.ts"
import * as Options from "../Options.ts"
import * as Slot from "../Slot.ts"
import { canonical } from "./canonical.ts"
import { freeze } from "./freeze.ts"
import { explain } from "./schemaIssue.ts"
import { exceeds } from "./text.ts"

const MAX_VALUE_BYTES = 16 * 1024 * 1024

/** A value made ready for the store. */
export interface Packed {
  readonly times: Slot.Times
  readonly json: string
  /** `undefined` when the value is too large. */
  readonly slot: string | undefined
  /** Zero when the value is not to be stored. */
  readonly ttlMs: number
}

/** Turns one version's values into slots and back. `shared` says that several callers may get the same entry. */
export interface ValueCodec<A> {
  readonly version: string
  /** Throws `InvalidValue`, or whatever `lifetime` throws. */
  readonly pack: (value: A, lifetime: (value: A) => Lifetime, now: number, loadMs: number) => Packed
  /** The value as a later hit will decode it, so the lookup's own object is never frozen. Throws `InvalidValue`. */
  readonly fromPacked: (packed: Packed, origin: Entry<A>["origin"], shared: boolean) => Entry<A>
  /** `undefined` when the slot does not decode. */
  readonly fromSlot: (slot: string, origin: Entry<A>["origin"], shared: boolean) => Entry<A> | undefined
  /** `undefined` when the stored text has no slot of this version that decodes. */
  readonly fromStored: (text: string, shared: boolean) => Entry<A> | undefined
}

/** The version that a Schema has by default: it changes when the shape of the JSON does. */
export const fingerprint = (schema: Schema.Top): string =>
  Bloom.fingerprint(canonical(Schema.toJsonSchemaDocument(schema)))[1]
    .toString(16)
    .padStart(8, "0")

/** A version in the alphabet that a slot allows. */
export const escapeVersion = (version: string): string =>
  version.replace(/[^\w.-]/g, (unit) => `%${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)

const deadline = (now: number, millis: number): number => Math.min(Math.floor(now + millis), Slot.NEVER)

export const make = <A>(cache: string, schema: Schema.Codec<A, unknown>, version: string): ValueCodec<A> => {
  const codec = Schema.toCodecJson(schema)
  SchemaJITCompiler.enable(codec.ast)
  SchemaJITCompiler.enable(SchemaAST.flip(codec.ast))
  const encode = SchemaParser.encodeUnknownExit(codec)
  const decode = SchemaParser.decodeUnknownExit(codec)

  const start = `[${Slot.opening(version)}`

  const orInvalid = <T>(exit: Exit.Exit<T, SchemaIssue.Issue>): T => {
    if (Exit.isSuccess(exit)) return exit.value
    const detail = `the value does not fit the value Schema: ${explain(exit.cause)}`
    throw new CacheError({ cache, reason: { _tag: "InvalidValue", detail } })
  }

  const entry = (value: A, times: Slot.Times, origin: Entry<A>["origin"], copy?: () => A): Entry<A> => ({
    value,
    freshUntil: times.freshUntil,
    expiresAt: times.expiresAt,
    loadMs: times.loadMs,
    origin,
    copy,
  })

  const fromJson = (json: string): A => orInvalid(decode(JSON.parse(json)))

  const copier = (json: string) => (): A => {
    const value = fromJson(json)
    freeze(value, false)
    return value
  }

  const fromSlot: ValueCodec<A>["fromSlot"] = (slot, origin, shared) => {
    try {
      const parsed: Slot.Times & { readonly value: unknown } = JSON.parse(slot)
      const exit = decode(parsed.value)
      if (exit._tag === "Failure") return undefined
      const safe = freeze(exit.value, shared) || !shared
      return entry(exit.value, parsed, origin, safe ? undefined : copier(JSON.stringify(parsed.value)))
    } catch {
      return undefined
    }
  }

  return {
    version,
    fromSlot,
    fromStored: (text, shared) => {
      // Nearly every entry is one slot of this version, and needs no search.
      const alone = text.startsWith(start) && !text.includes("\n")
      const slot = alone ? text.slice(1, -1) : Slot.find(text, version)
      return slot === undefined ? undefined : fromSlot(slot, "store", shared)
    },
    fromPacked: ({ times, json }, origin, shared) => {
      const value = fromJson(json)
      return entry(value, times, origin, freeze(value, shared) || !shared ? undefined : copier(json))
    },
    pack: (value, lifetime, now, loadMs) => {
      const json = JSON.stringify(orInvalid(encode(value)))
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
