/**
 * A cache's note on how it writes its keys: `text` where they are their own text, and otherwise a list of forms.
 *
 * @module
 */
import { KeyText } from "@seawall/core"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"

type Form = KeyText.Form
type Shape = KeyText.Shape

/** Allows every form. */
export const ANY: Shape = [{ is: "any" }]

const Steps = Schema.Array(Schema.Literals(["trim", "toLowerCase", "toUpperCase", "capitalize", "uncapitalize"]))
const Forms: Schema.Codec<Shape> = Schema.Array(Schema.suspend(() => OneForm))
const Parts = Schema.optionalKey(Schema.Record(Schema.String, Forms))
const OneForm: Schema.Codec<Form> = Schema.Struct({
  is: Schema.String,
  tag: Schema.optionalKey(Schema.String),
  spelled: Schema.optionalKey(Steps),
  has: Parts,
  may: Parts,
  rest: Schema.optionalKey(Forms),
})

/** What a note says: the keys' shape, that they have no Schema, or that they are their own text once it is `spelled`. */
export type Note = Shape | typeof KeyText.CUSTOM | { readonly spelled: ReadonlyArray<KeyText.Step> }

/** A note that cannot be read counts as none. */
export const parseNote = (note: string | undefined): Note | undefined => {
  if (note === KeyText.CUSTOM) return note
  const [first, ...steps] = note?.split(" ") ?? []
  if (first === KeyText.BARE) return Schema.is(Steps)(steps) ? { spelled: steps } : undefined
  return Option.getOrUndefined(Schema.decodeUnknownOption(Schema.fromJsonString(Forms))(note))
}

/** What a form allows for a field or at a position, if anything. */
export const partOf = ({ has = {}, may = {}, rest }: Form, name: string): Shape | undefined =>
  Object.hasOwn(has, name) ? has[name] : Object.hasOwn(may, name) ? may[name] : rest

const describeForm = ({ is, tag, has = {}, may = {}, rest }: Form): string => {
  if (tag !== undefined) return is === "string" ? JSON.stringify(tag) : tag
  const named = is === "object" || is.startsWith("class ")
  const parts = (shapes: NonNullable<Form["has"]>, suffix: string) =>
    Object.entries(shapes).map(([name, shape]) => (named ? `${name}${suffix}: ` : "") + describeShape(shape))
  const all = [...parts(has, ""), ...parts(may, "?"), ...(rest ? [`...${describeShape(rest)}`] : [])].join(", ")
  if (named) return `{ ${all} }`
  return is === "Arrays" ? `[${all}]` : all === "" ? is.replace(/^more$/, "any") : `${is}<${all}>`
}

/** A shape, much as TypeScript would write it. */
export const describeShape = (shape: Shape): string => shape.map(describeForm).join(" | ")
