import * as SchemaAST from "effect/SchemaAST"

type AST = SchemaAST.AST

/** The same list when `f` changes nothing, so that an untouched Schema keeps its nodes and their compiled parsers. */
const mapList = <T>(items: ReadonlyArray<T>, f: (item: T) => T): ReadonlyArray<T> => {
  const mapped = items.map((item) => f(item))
  return mapped.every((item, index) => item === items[index]) ? items : mapped
}

/** A union like this one, of other members. */
export const withMembers = (union: SchemaAST.Union, types: ReadonlyArray<AST>): AST => {
  const { options, annotations, checks, encoding, context, encodingChecks } = union
  return types === union.types
    ? union
    : new SchemaAST.Union(types, options, annotations, checks, encoding, context, encodingChecks)
}

/** Maps the fields, items or members of a node. A suspended Schema is mapped when it is first needed. */
export const mapChildren = (ast: AST, f: (child: AST) => AST): AST => {
  const common = [ast.annotations, ast.checks, ast.encoding, ast.context] as const
  switch (ast._tag) {
    case "Union":
      return withMembers(ast, mapList(ast.types, f))
    case "Suspend":
      return new SchemaAST.Suspend(() => f(ast.thunk()), ...common)
    case "Arrays": {
      const [elements, rest] = [mapList(ast.elements, f), mapList(ast.rest, f)]
      if (elements === ast.elements && rest === ast.rest) return ast
      return new SchemaAST.Arrays(ast.isMutable, elements, rest, ...common, ast.encodingChecks)
    }
    case "Objects": {
      const fields = mapList(ast.propertySignatures, (field) => {
        const type = f(field.type)
        return type === field.type ? field : new SchemaAST.PropertySignature(field.name, type)
      })
      const indexes = mapList(ast.indexSignatures, (index) => {
        const [parameter, type] = [f(index.parameter), f(index.type)]
        const same = parameter === index.parameter && type === index.type
        return same ? index : new SchemaAST.IndexSignature(parameter, type)
      })
      if (fields === ast.propertySignatures && indexes === ast.indexSignatures) return ast
      return new SchemaAST.Objects(fields, indexes, ...common, ast.encodingChecks)
    }
    default:
      return ast
  }
}

const LEAVES = {
  Any: SchemaAST.Any,
  BigInt: SchemaAST.BigInt,
  Boolean: SchemaAST.Boolean,
  Never: SchemaAST.Never,
  Null: SchemaAST.Null,
  Number: SchemaAST.Number,
  ObjectKeyword: SchemaAST.ObjectKeyword,
  String: SchemaAST.String,
  Symbol: SchemaAST.Symbol,
  Undefined: SchemaAST.Undefined,
  Unknown: SchemaAST.Unknown,
  Void: SchemaAST.Void,
}

/** A node like this one, with another encoding. */
export const withEncoding = (ast: AST, encoding: SchemaAST.Encoding | undefined): AST => {
  const common = [ast.annotations, ast.checks, encoding, ast.context] as const
  switch (ast._tag) {
    case "Declaration":
      return new SchemaAST.Declaration(ast.typeParameters, ast.run, ...common, ast.encodingChecks, ast.encodingRun)
    case "Arrays":
      return new SchemaAST.Arrays(ast.isMutable, ast.elements, ast.rest, ...common, ast.encodingChecks)
    case "Objects":
      return new SchemaAST.Objects(ast.propertySignatures, ast.indexSignatures, ...common, ast.encodingChecks)
    case "Union":
      return new SchemaAST.Union(ast.types, ast.options, ...common, ast.encodingChecks)
    case "Suspend":
      return new SchemaAST.Suspend(ast.thunk, ...common)
    case "Enum":
      return new SchemaAST.Enum(ast.enums, ...common)
    case "Literal":
      return new SchemaAST.Literal(ast.literal, ...common)
    case "TemplateLiteral":
      return new SchemaAST.TemplateLiteral(ast.parts, ...common)
    case "UniqueSymbol":
      return new SchemaAST.UniqueSymbol(ast.symbol, ...common)
    default:
      return new LEAVES[ast._tag](...common)
  }
}

/** Maps the node that a node with an encoding is last encoded to. */
export const mapEncoded = (ast: AST, f: (encoded: AST) => AST): AST => {
  const last = ast.encoding!.at(-1)!
  const to = f(last.to)
  if (to === last.to) return ast
  const [first, ...others] = ast.encoding!.with(-1, new SchemaAST.Link(to, last.transformation))
  return withEncoding(ast, [first!, ...others])
}
