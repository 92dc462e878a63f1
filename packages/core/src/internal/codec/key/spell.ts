import { memoize } from "effect/Function"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import * as SchemaParser from "effect/SchemaParser"
import { classOf, containerName, mapContainer, setField } from "../schema/containers.ts"
import { type AST, accepts, builtInName, childrenOf, fieldOf, itemOf, structOf } from "../schema/nodes.ts"
import { hasSpelling, membersOf, spellingOf } from "./spelling.ts"

const fits = (ast: AST, value: unknown): boolean => accepts(SchemaAST.toType(ast), value)

/** A field is spelled by the first of the structs that lists it. */
const ofFields = (structs: ReadonlyArray<SchemaAST.Objects>, value: object): object => {
  const fields = {}
  const named = structs.flatMap(({ propertySignatures }) => propertySignatures.map(({ name }) => String(name)))
  for (const name of new Set([...Object.keys(value), ...named.filter((name) => name in value && !(name in {}))])) {
    const field: unknown = Reflect.get(value, name)
    const struct = structs.find((struct) => fieldOf(struct, name) !== undefined)
    const index = named.includes(name) ? undefined : struct?.indexSignatures[0]
    setField(
      fields,
      index ? (spell(index.parameter, name) as string) : name,
      struct ? spell(fieldOf(struct, name)!, field) : field,
    )
  }
  return fields
}

const roundTripOf = memoize((ast: AST) => {
  const schema = Schema.make<Schema.Codec<unknown, unknown>>(ast)
  const [encode, decode] = [SchemaParser.encodeUnknownExit(schema), SchemaParser.decodeUnknownExit(schema)]
  return (value: unknown) => {
    const encoded = encode(value)
    const decoded = Exit.isSuccess(encoded) ? decode(encoded.value) : encoded
    return Exit.isSuccess(decoded) ? decoded.value : value
  }
})

const ofMember = (ast: AST, value: unknown): unknown => {
  const spelling = spellingOf(ast)
  if (spelling) return typeof value === "string" ? spelling.apply(value) : value
  if (typeof value !== "object" || value === null || !hasSpelling(ast)) return value
  // As in `OptionFromNullOr`, whose contents keep their transformations on its encoded side alone.
  if (ast._tag !== "Objects" && !childrenOf(ast).some(hasSpelling)) return roundTripOf(ast)(value)
  if (ast._tag === "Arrays") {
    if (!Array.isArray(value)) return value
    return value.map((item, index) => spell(itemOf(ast, index, value.length) ?? Schema.Unknown.ast, item))
  }
  if (ast._tag === "Objects") return Array.isArray(value) ? value : ofFields([ast], value)
  const [struct, schemaClass] = [structOf(ast), classOf(value)]
  if (struct && schemaClass) return new schemaClass(ofFields([struct], value), { disableChecks: true })
  if (containerName(value) !== builtInName(ast)) return value
  return mapContainer(value, (item, parameter) => spell(childrenOf(ast)[parameter]!, item))
}

/** A key with each of its texts as its Schema would have decoded it. It checks nothing. */
export const spell = (ast: AST, value: unknown): unknown => {
  if (!hasSpelling(ast)) return value
  const members = membersOf(ast)
  if (members.length === 1) return ofMember(members[0]!, value)
  const fitting = members.filter((member) => fits(member, ofMember(member, value)))
  if (fitting.length === 0) return value
  // A key keeps the fields of every member that it fits.
  return fitting.length > 1 && fitting.every(SchemaAST.isObjects)
    ? ofFields(fitting, value as object)
    : ofMember(fitting[0]!, value)
}
