/**
 * Writes a typed key as a cache of some shape would. The texts are those of the stored format, which the tests compare
 * with what real caches write.
 *
 * @module
 */
import { misuse } from "../Problem.ts"
import { scalars } from "./scalars.ts"
import { ANY, type Form, partOf, type Shape } from "./shape.ts"
import type { Typed } from "./syntax.ts"

/** One text that a typed key may stand for. */
export interface Spelling {
  readonly text: string
  /** How many liberties it takes, such as reading `"7"` as a number. Only the spellings with the fewest count. */
  readonly liberties: number
  /** The typed fields that are no part of the key. */
  readonly ignored: ReadonlyArray<string>
}

type Spellings = ReadonlyArray<Spelling>

const MAX_SPELLINGS = 64

const only = (text: string | undefined, liberties = 0): Spellings =>
  text === undefined ? [] : [{ text, liberties, ignored: [] }]

/** Every way to choose one spelling for each part. */
const combine = (parts: ReadonlyArray<Spellings>, write: (texts: Array<string>) => string): Spellings => {
  const ways = parts.reduce((product, { length }) => length && product * length, 1)
  if (ways === 0) return []
  if (ways > MAX_SPELLINGS)
    throw misuse(
      `the key can be read in over ${MAX_SPELLINGS} ways. Give it as strict JSON, or its stored text with --exact.`,
    )
  return parts
    .reduce<Array<Spellings>>((choices, part) => choices.flatMap((chosen) => part.map((one) => [...chosen, one])), [[]])
    .map((chosen) => ({
      text: write(chosen.map(({ text }) => text)),
      liberties: chosen.reduce((sum, { liberties }) => sum + liberties, 0),
      ignored: chosen.flatMap(({ ignored }) => ignored),
    }))
}

const asString = (typed: Typed, { tag }: Form): Spellings => {
  if ((typed.kind !== "string" && typed.kind !== "word") || (tag !== undefined && tag !== typed.text)) return []
  // In strict JSON, `null` says that there is no string.
  if (typed.kind === "word" && !typed.loose) return typed.text === "null" ? [] : only(JSON.stringify(typed.text), 1)
  return only(JSON.stringify(typed.text))
}

const asScalar = (typed: Typed, { is, tag }: Form): Spellings => {
  const { call, spell } = scalars.get(is)!
  if (typed.kind === "list" || typed.kind === "struct" || (typed.kind === "call" && typed.name !== call)) return []
  const argument = typed.kind === "call" && typed.items?.length === 1 ? typed.items[0]! : typed
  const text = "text" in argument ? spell(argument.text.trim()) : undefined
  if (text === undefined || (tag !== undefined && tag !== text.replace(/n$/, ""))) return []
  // JSON has no other way to give a date or a bigint than as a string.
  const isQuoted = typed.kind === "string" && call === undefined && is !== "bigint"
  return only(call === undefined ? text : `${call}(${text})`, Number(isQuoted))
}

const asStruct = (typed: Typed, form: Form): Spellings => {
  const name = form.is === "object" ? "" : form.is.slice("class ".length)
  if (typed.kind !== "struct" || (typed.name !== "" && typed.name !== name)) return []
  const isLeftOut = ([field, shape]: [string, Shape]) =>
    !typed.fields.has(field) && !shape.some(({ is }) => is === "undefined")
  if (Object.entries(form.has ?? {}).some(isLeftOut)) return []
  const kept = [...typed.fields].filter(([field]) => partOf(form, field) !== undefined)
  const ignored = [...typed.fields.keys()].filter((field) => partOf(form, field) === undefined)
  // A field that the Schema lacks may be a misspelling of one that was left out.
  if (ignored.length > 0 && Object.keys({ ...form.has, ...form.may }).some((field) => !typed.fields.has(field)))
    return []
  const write = (texts: Array<string>) => {
    const fields = texts.flatMap((text, at) => (text === "undefined" ? [] : `${JSON.stringify(kept[at]![0])}:${text}`))
    return `${name && JSON.stringify(name)}{${fields.sort().join()}}`
  }
  return combine(
    kept.map(([field, value]) => spell(value, partOf(form, field)!)),
    write,
  ).map((one) => ({
    text: one.text,
    // To lose a field is a greater liberty than any number of quotes.
    liberties: one.liberties + 1_000 * ignored.length,
    ignored: [...ignored, ...one.ignored],
  }))
}

const asList = (typed: Typed, form: Form): Spellings => {
  if (typed.kind !== "list" || typed.items.length < Object.keys(form.has ?? {}).length) return []
  const items = typed.items.map((item, index) => spell(item, partOf(form, `${index}`) ?? []))
  return combine(items, (texts) => `${form.is === "Chunk" ? form.is : ""}[${texts.join()}]`)
}

const asCollection = (typed: Typed, form: Form): Spellings => {
  const name = form.is.replace("Readonly", "")
  const items = typed.kind === "list" || (typed.kind === "call" && typed.name === name) ? typed.items : undefined
  const member: Shape = name.endsWith("Set") ? (partOf(form, "0") ?? []) : [{ ...form, is: "Arrays" }]
  const members = items?.map((item) => spell(item, member))
  return members === undefined ? [] : combine(members, (texts) => `${name}(${[...new Set(texts)].sort().join()})`)
}

const wrapped = (name: string, typed: Typed, shape: Shape | undefined): Spellings =>
  typed.kind === "call" && typed.name === name && typed.items?.length === 1
    ? combine([spell(typed.items[0]!, shape ?? [])], ([text]) => `${name}(${text})`)
    : []

const asOption = (typed: Typed, form: Form): Spellings => {
  const none = typed.kind === "word" && /^(none|null)$/i.test(typed.text) ? only("None") : []
  if (typed.kind === "call" && typed.name === "Some") return wrapped("Some", typed, partOf(form, "0"))
  return [...none, ...combine([spell(typed, partOf(form, "0") ?? [])], ([text]) => `Some(${text})`)]
}

const asBytes = (typed: Typed): Spellings => {
  const items = typed.kind === "list" || (typed.kind === "call" && typed.name === "Bytes") ? typed.items : undefined
  const bytes = items?.map((item) => spell(item, [{ is: "number" }]))
  return bytes === undefined ? [] : combine(bytes, (texts) => `Bytes(${texts.join()})`)
}

const CALLS = [...scalars.keys(), "Option", "Result", "Uint8Array", "ReadonlySet", "ReadonlyMap"]

/** Where the note says nothing, a part is what it looks like. */
const formsLike = (typed: Typed): Shape => {
  switch (typed.kind) {
    case "string":
      return [{ is: "string" }]
    case "list":
      return [{ is: typed.name === "Chunk" ? "Chunk" : "Arrays", rest: ANY }]
    case "struct":
      return [{ is: typed.name === "" ? "object" : `class ${typed.name}`, rest: ANY }]
    case "word": {
      const isBig = /^-?\d+(n|\d{15})$/.test(typed.text)
      const kinds = ["number", "boolean", "null", "undefined", "string", ...(isBig ? ["bigint"] : [])]
      return [...kinds.map((is) => ({ is })), ...(typed.text === "None" ? [{ is: "Option" }] : [])]
    }
    case "call": {
      const kinds = typed.name === "Some" ? ["Option"] : CALLS.filter((is) => is !== "Option")
      return [...kinds, "HashSet", "HashMap"].map((is) => ({ is, has: { 0: ANY, 1: ANY } }))
    }
  }
}

const asForm = (typed: Typed, form: Form): Spellings => {
  const { is } = form
  if (is === "any" || is === "more") return spell(typed, formsLike(typed))
  if (is === "string") return asString(typed, form)
  if (scalars.has(is)) return asScalar(typed, form)
  if (is === "object" || is.startsWith("class ")) return asStruct(typed, form)
  if (is === "Arrays" || is === "Chunk") return asList(typed, form)
  if (/^(Readonly|Hash)(Set|Map)$/.test(is)) return asCollection(typed, form)
  if (is === "Option") return asOption(typed, form)
  if (is === "Uint8Array") return asBytes(typed)
  if (is !== "Result") return []
  return [...wrapped("Success", typed, partOf(form, "0")), ...wrapped("Failure", typed, partOf(form, "1"))]
}

/** The most faithful texts that a typed key has under a shape. Throws a `Problem` where there would be too many. */
export const spell = (typed: Typed, shape: Shape): Spellings => {
  const all = shape.flatMap((form) => asForm(typed, form))
  const fewest = Math.min(...all.map(({ liberties }) => liberties))
  return [...new Map(all.filter(({ liberties }) => liberties === fewest).map((one) => [one.text, one])).values()]
}
