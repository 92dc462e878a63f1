/**
 * Checks for the options that go into statements.
 *
 * @module
 */
import { Options } from "@seawall/core"

/** The default of `maxRows`. */
export const MAX_ROWS = 100_000

/** Postgres has no text with a NUL or half a surrogate pair in it. */
export const sqlName = (label: string, input: string): string =>
  /[\0\p{Surrogate}]/u.test(Options.name(label, input))
    ? Options.refuse(label, "a text that Postgres can hold", input)
    : input

export const schemaName = (label: string, input: string): string => {
  const spelt = /^"(.+)"$/s.exec(sqlName(label, input))?.[1]?.replaceAll('""', '"') ?? input
  return spelt.startsWith("pg_") ? Options.refuse(label, "a name that does not begin with pg_", input) : spelt
}
