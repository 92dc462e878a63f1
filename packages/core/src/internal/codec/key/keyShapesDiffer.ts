import { BARE, CUSTOM, type Form, type Shape } from "./keyShape.ts"

const partsOf = (form: Form): Array<[string, Shape]> => Object.entries({ ...form.has, ...form.may })

const partOf = (form: Form, name: string): Shape | undefined =>
  partsOf(form).find(([other]) => other === name)?.[1] ?? form.rest

const isVague = ({ is }: Form): boolean => is === "any" || is === "more"

const takes = (reader: Shape, given: Shape): boolean =>
  reader.length === 0 || given.length === 0 || reader.some((a) => given.some((b) => formTakes(a, b)))

const isSameKind = (a: Form, b: Form): boolean =>
  a.is === b.is || (a.is === "object" && b.is.startsWith("class ")) || (a.from !== undefined && a.from === b.is)

/** Whether `a` accepts some key of `b`. */
const formTakes = (a: Form, b: Form): boolean => {
  if (isVague(a) || isVague(b)) return true
  if (!isSameKind(a, b) || (a.tag !== undefined && b.tag !== undefined && a.tag !== b.tag)) return false
  if (a.rest && b.rest && !takes(a.rest, b.rest)) return false
  const finds = ([name, part]: [string, Shape], other: Form) => {
    const counterpart = partOf(other, name)
    return counterpart && (other === b ? takes(part, counterpart) : takes(counterpart, part))
  }
  // A struct drops what it does not list, where a tuple rejects it.
  return (
    Object.entries(a.has ?? {}).every((part) => finds(part, b)) &&
    Object.entries(b.has ?? {}).every((part) => finds(part, a) ?? a.is !== "Arrays")
  )
}

/** Whether two structs are the same member of a union, by their tags. */
const haveOneTag = (a: Form, b: Form): boolean => {
  const tags = partsOf(a).flatMap(([name, [form]]) => {
    const other = partOf(b, name)?.[0]?.tag
    return form?.tag === undefined || other === undefined ? [] : [form.tag === other]
  })
  return isSameKind(a, b) && tags.length > 0 && tags.every(Boolean)
}

const formRewrites = (a: Form, b: Form): boolean => {
  if (a.is === "any" && b.from !== undefined) return true
  if (isVague(a) || isVague(b)) return false
  if (a.tag === undefined && b.tag === undefined && `${a.spelled}` !== `${b.spelled}`) return true
  if (a.is !== b.is || (a.rest && b.rest && rewrites(a.rest, b.rest))) return true
  return partsOf(b).some(([name, part]) => {
    const reader = partOf(a, name)
    return reader === undefined ? a.is !== "Arrays" : rewrites(reader, part)
  })
}

/** Whether `reader` accepts some key of `given`, and writes it otherwise. */
const rewrites = (reader: Shape, given: Shape): boolean =>
  given.some((b) => {
    const takers = reader.filter((a) => formTakes(a, b) || haveOneTag(a, b))
    return takers.length > 0 && takers.every((a) => formRewrites(a, b))
  })

/**
 * Whether the holders of two key Schemas would miss each other's entries: some key has one text for the first and another
 * for the second, or they have no text in common. That one merely accepts more keys than the other is no difference.
 */
export const keyShapesDiffer = (one: string, other: string): boolean => {
  if (one === other) return false
  if (one === CUSTOM || other === CUSTOM) return keyShapesDiffer(BARE, one === CUSTOM ? other : one)
  const [bare, rest] = one.startsWith(BARE) ? [one, other] : [other, one]
  if (bare.startsWith(BARE)) {
    if (rest.startsWith(BARE)) return true
    // The bare text `7` is that of the number too.
    const kinds = (JSON.parse(rest) as Shape).map(({ is }) => is)
    return kinds.includes("string") || !kinds.some((is) => is === "number" || is === "boolean")
  }
  const [a, b] = [JSON.parse(one) as Shape, JSON.parse(other) as Shape]
  return rewrites(a, b) || rewrites(b, a) || !(takes(a, b) || takes(b, a))
}
