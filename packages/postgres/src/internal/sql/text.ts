/**
 * Quoting. A user's text enters a statement through these alone.
 *
 * @module
 */

/** A cache with a Bloom filter, and the column that holds its keys. */
export interface Filtered {
  readonly cache: string
  readonly key: string
}

/** What the statements need to know of a `Changes`, or of one table of `Postgres.layer`. */
export interface Subject {
  readonly name: string
  readonly schema: string
  readonly table: string
  readonly columnNames: ReadonlyArray<string>
  readonly maxRows: number
  /** Only for a table of `Postgres.layer`. */
  readonly tracking?: { readonly ignore: ReadonlyArray<string>; readonly bloom: Filtered | undefined } | undefined
}

export const identifier = (name: string): string => `"${name.replaceAll('"', '""')}"`

/** It means the same whatever `standard_conforming_strings` is. */
export const literal = (text: string): string => `${text.includes("\\") ? "E" : ""}'${text.replace(/['\\]/g, "$&$&")}'`

export const textArray = (texts: ReadonlyArray<string>): string => `ARRAY[${texts.map(literal).join(", ")}]::text[]`

/** An expression for a text, of which the parts in `{ sql }` are computed by the server. */
export const composed = (
  texts: TemplateStringsArray,
  ...parts: ReadonlyArray<string | { readonly sql: string }>
): string => {
  const expressions: Array<string> = []
  let fixed = texts[0]!
  parts.forEach((part, index) => {
    if (typeof part === "string") fixed += part
    else {
      expressions.push(literal(fixed), `(${part.sql})`)
      fixed = ""
    }
    fixed += texts[index + 1]
  })
  return [...expressions, literal(fixed)].join(" || ")
}

/** Quotes a body between dollar tags that it does not contain. */
export const dollarQuoted = (tag: string, body: string): string =>
  body.includes(`$${tag}`) ? dollarQuoted(`${tag}_`, body) : `$${tag}$${body}$${tag}$`

/** How each message about a subject begins. */
export const heading = ({ name, table }: Subject): string => `Changes "${name}" of ${table}: `

/** The SQLSTATE with which our own statements refuse a set-up. */
export const REFUSED = "SW001"

/** A PL/pgSQL statement that refuses the set-up. `why` is an expression. */
export const refuse = (subject: Subject, why: string): string =>
  `RAISE USING ERRCODE = '${REFUSED}', MESSAGE = ${literal(heading(subject))} || ${why};`

/** Objects from this oid on were made after `initdb`. */
export const FIRST_OWN_OID = 16_384
