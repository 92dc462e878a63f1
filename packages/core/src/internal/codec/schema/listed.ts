import * as SchemaAST from "effect/SchemaAST"
import { classOf, containerName, mapContainer, setField } from "./containers.ts"
import { type AST, accepts, alternativesOf, isOpen, nameOf } from "./nodes.ts"
import { fieldsOf, inContainer, inField, inItem, type Place } from "./places.ts"

type Use = "key" | "value"

/** A name that every object inherits, such as `constructor`, is a field only where it is the object's own. */
const has = (value: object, name: PropertyKey): boolean =>
  name in Object.prototype ? Object.hasOwn(value, name) : name in value

/**
 * Whether a value may have been meant for a struct that rejects it, as `{ role, tenant: "" }` for one whose tenant is
 * not empty. It was not, if they disagree on a field that an accepting member lists too, such as a tag.
 */
const resembles = (rival: AST, value: object, accepting: Place, use: Use): boolean =>
  rival._tag === "Objects" &&
  rival.propertySignatures.every(({ name, type }) =>
    has(value, name)
      ? inField(accepting, name).length === 0 || accepts(type, Reflect.get(value, name))
      : use === "key" || SchemaAST.isOptional(type),
  )

const withFields = (target: object, value: object, accepting: Place, rivals: Place, use: Use): object => {
  const members = [...accepting, ...rivals]
  const keep = (name: PropertyKey) => {
    if (!has(value, name) || Object.hasOwn(target, name)) return
    const field: unknown = Reflect.get(value, name)
    const place = inField(members, name)
    if (place.length === 0 || (field === undefined && inField(accepting, name).length === 0)) return
    setField(target, name, strip(place, field, use))
  }
  for (const member of members) {
    const struct = fieldsOf(member)
    if (struct === undefined) continue
    for (const { name } of struct.propertySignatures) keep(name)
    if (struct.indexSignatures.length > 0) Reflect.ownKeys({ ...value }).forEach(keep)
  }
  return target
}

/** An instance counts as the nearest of its classes that the Schema lists. */
const listedPrototype = (value: object, classes: Place): object => {
  for (let instance = value; classOf(instance) !== undefined; instance = Object.getPrototypeOf(instance)) {
    if (classes.some((ast) => nameOf(ast) === classOf(instance)?.identifier)) return Object.getPrototypeOf(instance)
  }
  return Object.getPrototypeOf(value)
}

const strip = (place: Place, value: unknown, use: Use): unknown => {
  if (place.length > 0 && place.every(SchemaAST.isVoid)) return undefined
  if (typeof value !== "object" || value === null || place.some(isOpen)) return value
  const composite = place.filter(({ _tag }) => _tag === "Objects" || _tag === "Arrays" || _tag === "Declaration")
  const accepting = composite.length > 1 ? composite.filter((ast) => accepts(ast, value)) : composite

  const declared = accepting.filter(SchemaAST.isDeclaration)
  if (declared.length > 0) {
    const name = containerName(value)
    if (name !== undefined) {
      return mapContainer(value, (item, parameter) => strip(inContainer(declared, name, parameter), item, use))
    }
    // A key's text has all that an instance holds, so nothing of it is lost.
    if (use === "key" || classOf(value) === undefined || !declared.some(fieldsOf)) return value
    return withFields(Object.create(listedPrototype(value, declared)), value, declared, [], use)
  }
  if (Array.isArray(value)) {
    return value.map((item, index) => strip(inItem(accepting, index, value.length), item, use))
  }
  if (!accepting.some(SchemaAST.isObjects)) return value
  const rivals = composite.filter((ast) => !accepting.includes(ast) && resembles(ast, value, accepting, use))
  return withFields({}, value, accepting, rivals, use)
}

/**
 * A key or value without what its Schema does not list. The parser keeps what the first member of a union lists. This
 * keeps what any member lists that the value could be, so it is what has to survive. It checks nothing.
 */
export const listed = (type: AST, value: unknown, use: Use): unknown => strip(alternativesOf(type), value, use)
