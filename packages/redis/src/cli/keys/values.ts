import { KeyText } from "@seawall/core"
import * as Chunk from "effect/Chunk"
import * as HashMap from "effect/HashMap"
import * as HashSet from "effect/HashSet"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { misuse } from "../Problem.ts"
import { scalars } from "./scalars.ts"
import { ANY, partOf } from "./shape.ts"
import type { Typed } from "./syntax.ts"

/** What a reading may overlook. */
export interface Liberties {
  /** Whether `"7"` may be a number, and `7` in JSON a string. */
  readonly quotes: boolean
  /** Takes the typed fields that are no part of the key. Without it there may be none. */
  readonly ignored?: Set<string>
}

type Values = ReadonlyArray<unknown>

const MAX_READINGS = 64

/** Every way to choose one value for each part. */
const choices = (parts: ReadonlyArray<Values>): Array<Array<unknown>> => {
  const ways = parts.reduce((product, { length }) => length && product * length, 1)
  if (ways > MAX_READINGS) {
    throw misuse(
      `the key can be read in over ${MAX_READINGS} ways. Give it as strict JSON, or its stored text with --exact.`,
    )
  }
  const extend = (all: Array<Array<unknown>>, part: Values) =>
    all.flatMap((chosen) => part.map((one) => [...chosen, one]))
  return ways === 0 ? [] : parts.reduce(extend, [[]])
}

const asString = (typed: Typed, { spelled = [] }: KeyText.Form, { quotes }: Liberties): Values => {
  // In strict JSON, `null` says that there is no string.
  const fits = typed.kind === "string" || (typed.kind === "word" && (typed.loose || (quotes && typed.text !== "null")))
  return fits ? [KeyText.respell(typed.text, spelled)] : []
}

const asScalar = (typed: Typed, { is }: KeyText.Form, { quotes }: Liberties): Values => {
  if (typed.kind === "list" || typed.kind === "struct") return []
  // JSON has no other way to give a date or a bigint than as a string.
  if (typed.kind === "string" && /^(number|boolean|null|undefined)$/.test(is) && !quotes) return []
  return scalars.get(is)!(typed.text.trim())
}

const asStruct = (typed: Typed, form: KeyText.Form, liberties: Liberties): Values => {
  const name = form.is === "object" ? "" : form.is.slice("class ".length)
  if (typed.kind !== "struct" || (typed.name !== "" && typed.name !== name)) return []
  const leftOut = Object.keys({ ...form.has, ...form.may }).filter((field) => !typed.fields.has(field))
  if (leftOut.some((field) => form.has?.[field]?.every(({ is }) => is !== "undefined"))) return []
  const kept = [...typed.fields.keys()].filter((field) => partOf(form, field) !== undefined)
  // A field that the Schema lacks may be a misspelling of one that was left out.
  if (kept.length < typed.fields.size && (liberties.ignored === undefined || leftOut.length > 0)) return []
  const ways = choices(kept.map((field) => valuesOf(typed.fields.get(field)!, partOf(form, field)!, liberties)))
  for (const field of typed.fields.keys()) if (ways.length > 0 && !kept.includes(field)) liberties.ignored!.add(field)
  const structs = ways.map((values) => Object.fromEntries(kept.map((field, at) => [field, values[at]])))
  if (name === "") return structs
  const Class = Schema.Class<object>(name)(Object.fromEntries(kept.map((field) => [field, Schema.Unknown])))
  return structs.map((fields) => new Class(fields))
}

/** By the form's name: the way to make it of its items. */
const containers = new Map<string, (items: Array<never>) => unknown>([
  ["Arrays", (items) => items],
  ["Chunk", Chunk.fromIterable],
  ["Uint8Array", (items) => Uint8Array.from(items)],
  ["ReadonlySet", (items) => new Set(items)],
  ["HashSet", HashSet.fromIterable],
  ["ReadonlyMap", (items) => new Map(items)],
  ["HashMap", HashMap.fromIterable],
])

const itemOf = (form: KeyText.Form, index: number): KeyText.Shape => {
  if (form.is === "Uint8Array") return [{ is: "number" }]
  if (form.is.endsWith("Map")) return [{ ...form, is: "Arrays" }]
  return partOf(form, form.is.endsWith("Set") ? "0" : `${index}`) ?? []
}

const asContainer = (typed: Typed, form: KeyText.Form, liberties: Liberties): Values => {
  if (typed.kind !== "list" || (form.is === "Arrays" && typed.items.length < Object.keys(form.has ?? {}).length))
    return []
  const ways = choices(typed.items.map((item, index) => valuesOf(item, itemOf(form, index), liberties)))
  return ways.map((values) => containers.get(form.is)!(values as Array<never>))
}

/** Where the note says nothing, a part is what it looks like. */
const formsLike = (typed: Typed): KeyText.Shape => {
  switch (typed.kind) {
    case "string":
      return [{ is: "string" }]
    case "list":
      return [{ is: "Arrays", rest: ANY }]
    case "struct":
      return [{ is: typed.name === "" ? "object" : `class ${typed.name}`, rest: ANY }]
    case "word": {
      const isBig = /^-?\d+(n|\d{15})$/.test(typed.text)
      const kinds = ["number", "boolean", "null", "undefined", "string", ...(isBig ? ["bigint"] : [])]
      return [...kinds.map((is) => ({ is })), ...(typed.text === "None" ? [{ is: "Option" }] : [])]
    }
  }
}

const asForm = (typed: Typed, form: KeyText.Form, liberties: Liberties): Values => {
  const { is, tag } = form
  if (is === "any" || is === "more") return valuesOf(typed, formsLike(typed), liberties)
  if (is === "object" || is.startsWith("class ")) return asStruct(typed, form, liberties)
  if (containers.has(is)) return asContainer(typed, form, liberties)
  if (is === "Option") {
    const none = typed.kind === "word" && /^(none|null)$/i.test(typed.text) ? [Option.none()] : []
    return [...none, ...valuesOf(typed, partOf(form, "0") ?? [], liberties).map(Option.some)]
  }
  const values =
    is === "string" ? asString(typed, form, liberties) : scalars.has(is) ? asScalar(typed, form, liberties) : []
  return values.filter((value) => tag === undefined || tag === `${value}`)
}

/** The values that a typed key may stand for under a shape. Throws a `Problem` where there would be too many. */
export const valuesOf = (typed: Typed, shape: KeyText.Shape, liberties: Liberties): Values =>
  shape.flatMap((form) => asForm(typed, form, liberties))
