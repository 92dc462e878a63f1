import { dirname, join } from "node:path"
import { read } from "./snippets.ts"

/** Something that a user can hover over, with the doc comment that an editor then shows. */
export interface Declaration {
  /** As a user writes it, such as `Pipeline.make`, or for a member `Cache.get`. */
  readonly name: string
  readonly comment: string
  /** An interface's members. */
  readonly members: ReadonlyArray<Declaration>
}

const COMMENT = String.raw`(/\*\*(?:(?!\*/)[^])*\*/\n)?`

const membersOf = (owner: string, body: string): Array<Declaration> =>
  Array.from(
    body.matchAll(new RegExp(String.raw`${COMMENT}^  (?:readonly )?(\w+)\??[:(<]`, "gm")),
    ([, comment = "", name]) => ({
      name: `${owner}.${name}`,
      comment,
      members: [],
    }),
  )

const declaredIn = (text: string): Array<Declaration> =>
  Array.from(
    text.matchAll(
      new RegExp(
        String.raw`${COMMENT}^export (?:(?:const|function|class) (\w+)|interface (\w+)(.*\{\}$|[^]*?^\}))`,
        "gm",
      ),
    ),
    ([, comment = "", value, type, body]) => ({
      name: value ?? type!,
      comment,
      members: type ? membersOf(type, body!) : [],
    }),
  )

/** The values and interfaces that a module exports, each followed to where it is declared, since only that comment is shown. */
export const exportsOf = (file: string): Array<Declaration> => {
  const text = read(file)
  const passedOn = text.matchAll(/^export (?:type )?(?:\*(?: as (\w+))?|\{([^}]*)\}) from "(\..*)"/gm)
  return [
    ...declaredIn(text),
    ...Array.from(passedOn).flatMap(([, namespace, list, path]) => {
      const all = exportsOf(join(dirname(file), path!))
      if (list === undefined)
        return namespace ? all.map((each) => ({ ...each, name: `${namespace}.${each.name}` })) : all
      return Array.from(list.matchAll(/(?:type )?(\w+)(?: as (\w+))?/g)).flatMap(([, name, alias]) =>
        all.filter((each) => each.name === name).map((each) => ({ ...each, name: alias ?? each.name })),
      )
    }),
  ]
}
