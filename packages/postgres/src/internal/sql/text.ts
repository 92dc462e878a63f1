/**
 * Quoting. A user's text enters a statement through these alone.
 *
 * @module
 */

/** What the statements need to know of a `Changes`. */
export interface Subject {
  readonly name: string
  readonly table: string
  readonly columnNames: ReadonlyArray<string>
  readonly maxRows: number
}

export const identifier = (name: string): string => `"${name.replaceAll('"', '""')}"`

/** It means the same whatever `standard_conforming_strings` is. */
export const literal = (text: string): string => `${text.includes("\\") ? "E" : ""}'${text.replace(/['\\]/g, "$&$&")}'`

export const textArray = (texts: ReadonlyArray<string>): string => `ARRAY[${texts.map(literal).join(", ")}]::text[]`

/** Quotes a body between dollar tags that it does not contain. */
export const dollarQuoted = (tag: string, body: string): string =>
  body.includes(`$${tag}`) ? dollarQuoted(`${tag}_`, body) : `$${tag}$${body}$${tag}$`

/** How each message about a subject begins. */
export const heading = ({ name, table }: Subject): string => `Changes "${name}" of ${table}: `
