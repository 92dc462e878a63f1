/**
 * A cache's note on how it writes its keys: `text` where they are their own text, and otherwise a list of forms.
 *
 * @module
 */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"

/** One form that a key, or a part of one, can have. */
export interface Form {
  readonly is: string
  /** The only value that it has. */
  readonly tag?: string
  /** Fields by name, and a tuple's items or a container's contents by position. */
  readonly has?: Readonly<Record<string, Shape>>
  readonly may?: Readonly<Record<string, Shape>>
  readonly rest?: Shape
}

/** The forms that are allowed at one place. */
export type Shape = ReadonlyArray<Form>

/** Allows every form. */
export const ANY: Shape = [{ is: "any" }]

const Forms: Schema.Codec<Shape> = Schema.Array(Schema.suspend(() => OneForm))
const Parts = Schema.optionalKey(Schema.Record(Schema.String, Forms))
const OneForm: Schema.Codec<Form> = Schema.Struct({
  is: Schema.String,
  tag: Schema.optionalKey(Schema.String),
  has: Parts,
  may: Parts,
  rest: Schema.optionalKey(Forms),
})

/** A note that cannot be read counts as none. */
export const parseShape = (note: string | undefined): Shape | "text" | undefined =>
  note === "text" ? note : Option.getOrUndefined(Schema.decodeUnknownOption(Schema.fromJsonString(Forms))(note))

/** What a form allows for a field or at a position, if anything. */
export const partOf = ({ has = {}, may = {}, rest }: Form, name: string): Shape | undefined =>
  Object.hasOwn(has, name) ? has[name] : Object.hasOwn(may, name) ? may[name] : rest

const describeForm = ({ is, tag, has = {}, may = {}, rest }: Form): string => {
  if (tag !== undefined) return is === "string" ? JSON.stringify(tag) : tag
  const named = is === "object" || is.startsWith("class ")
  const parts = (shapes: NonNullable<Form["has"]>, mark: string) =>
    Object.entries(shapes).map(([name, shape]) => (named ? `${name}${mark}: ` : "") + describeShape(shape))
  const all = [...parts(has, ""), ...parts(may, "?"), ...(rest ? [`...${describeShape(rest)}`] : [])].join(", ")
  if (named) return `{ ${all} }`
  return is === "Arrays" ? `[${all}]` : all === "" ? is.replace(/^more$/, "any") : `${is}<${all}>`
}

/** A shape, much as TypeScript would write it. */
export const describeShape = (shape: Shape): string => shape.map(describeForm).join(" | ")
