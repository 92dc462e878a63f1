import * as SchemaAST from "effect/SchemaAST"
import { type AST, literalsOf, nameOf, structOf } from "./nodes.ts"

/**
 * A Schema's types, and what each is encoded as, in a text that follows the order of a union's members but not of a
 * struct's fields. A JSON Schema cannot serve: it shows a `Date` and a `DateTime` alike. Versions are made from this
 * text, so a change to it empties some caches. Only the nearest `unfoldings` suspended Schemas are spelt out.
 */
export const outline = (root: AST, unfoldings: number): string => {
  const suspended = new Map<AST, number>()

  const list = (nodes: ReadonlyArray<AST>): string => nodes.map(write).join()

  const body = (ast: AST): string => {
    switch (ast._tag) {
      case "Suspend": {
        const target = ast.thunk()
        if (!suspended.has(target)) suspended.set(target, suspended.size)
        return `#${suspended.get(target)}`
      }
      case "Objects": {
        const fields = ast.propertySignatures
          .toSorted((a, b) => (String(a.name) < String(b.name) ? -1 : 1))
          .map(({ name, type }) => `${JSON.stringify(String(name))}:${write(type)}`)
        return `{${[...fields, ...ast.indexSignatures.map(({ parameter, type }) => list([parameter, type]))].join()}}`
      }
      case "Arrays":
        return `[${list(ast.elements)};${list(ast.rest)}]`
      case "Union":
        return `(${list(ast.types)})`
      case "TemplateLiteral":
        return `\`${list(ast.parts)}\``
      case "Declaration":
        return `${nameOf(ast)}<${structOf(ast) && ast.encoding ? "" : list(ast.typeParameters)}>`
      default:
        return (
          literalsOf(ast)
            ?.map((value) => `${typeof value} ${String(value)}`)
            .join("|") ?? ast._tag
        )
    }
  }

  const write = (ast: AST): string =>
    `${body(ast)}${SchemaAST.isOptional(ast) ? "?" : ""}${ast.encoding ? `=${list(ast.encoding.map(({ to }) => to))}` : ""}`

  const lines = [write(root)]
  for (const [target, number] of suspended) if (number < unfoldings) lines.push(write(target))
  return lines.join("\n")
}
