/**
 * Reads a key as it was typed. That is JSON, or JSON whose quotes a shell or a habit has removed. Numbers stay text, since
 * `JSON.parse` would round a bigint's digits.
 *
 * @module
 */

/** A part of a typed key. */
export type Typed =
  | { readonly kind: "string"; readonly text: string }
  /** Anything without quotes. It is `loose` where a string would have had none either. */
  | { readonly kind: "word"; readonly text: string; readonly loose: boolean }
  | { readonly kind: "list"; readonly items: ReadonlyArray<Typed> }
  | { readonly kind: "struct"; readonly name: string; readonly fields: ReadonlyMap<string, Typed> }

const STRING = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/sy
const WORD = /[^,"'()[\]{}]*/y
const NAME = /[^:,"'()[\]{}]+/y
const SPACE = /\s*/y

const unquote = (quoted: string): string =>
  JSON.parse(
    quoted.startsWith('"')
      ? quoted
      : `"${quoted.slice(1, -1).replace(/\\.|"/gs, (part) => (part === '"' ? '\\"' : part === "\\'" ? "'" : part))}"`,
  )

/** Gives `undefined` for a text that is none of those, and so can only be a string. */
export const parseTyped = (input: string): Typed | undefined => {
  let at = 0
  const match = (pattern: RegExp) => {
    pattern.lastIndex = at
    const text = pattern.exec(input)?.[0]
    at += text?.length ?? 0
    return text
  }
  const skip = (sign: string) => {
    match(SPACE)
    return input[at] === sign && ++at > 0
  }
  const fail = (): never => {
    throw new SyntaxError()
  }

  const until = <A>(end: string, item: () => A): Array<A> => {
    const items: Array<A> = []
    while (!skip(end)) {
      items.push(item())
      if (!skip(",") && input[at] !== end) fail()
    }
    return items
  }

  const field = (): [string, Typed] => {
    const quoted = match(STRING)
    const name = quoted === undefined ? (match(NAME) ?? fail()).trim() : unquote(quoted)
    return skip(":") ? [name, value(quoted === undefined)] : fail()
  }

  const value = (loose: boolean): Typed => {
    match(SPACE)
    const quoted = match(STRING)
    const name = quoted === undefined ? match(WORD)!.trim() : unquote(quoted)
    if (skip("{")) return { kind: "struct", name, fields: new Map(until("}", field)) }
    if (quoted !== undefined) return { kind: "string", text: name }
    if (name !== "") return { kind: "word", text: name, loose }
    return skip("[") ? { kind: "list", items: until("]", () => value(loose)) } : fail()
  }

  try {
    const typed = value(true)
    match(SPACE)
    return at === input.length ? typed : undefined
  } catch {
    return undefined
  }
}
