/**
 * Why a statement's result is not stored. The walk throws these. Each text follows the word "because". It names
 * objects of the schema, and never a value.
 *
 * @module
 */
import { Refusal } from "./terms.ts"

const BY_HAND = "or leave withSqlTracking off this cache and give it tags by hand."

export const notUnderstood = (what: string): Refusal =>
  new Refusal("not_understood", `Seawall cannot follow ${what}. Write the statement without that, ${BY_HAND}`)

export const writes = (what: string): Refusal =>
  new Refusal("write", `the statement ${what}, and a hit would not. Do that outside the lookup.`)

export const clock = (what: string): Refusal =>
  new Refusal(
    "clock",
    `${what}, so the result can change with no write. Put the time in the cache's key, and pass it as a parameter.`,
  )

export const clockWord: Refusal = clock("a value that may be read as a time has a word for the present day or moment")

export const textToTime: Refusal = new Refusal(
  "clock",
  "the statement casts to a time what may be text, and text can name the present moment. Take it as text, and use to_date or to_timestamp with a format.",
)

export const chance = (name: string): Refusal =>
  new Refusal("chance", `${name} gives another result each time. Draw after the get, or put a seed in the cache's key.`)

export const usersCode = (what: string): Refusal =>
  new Refusal(
    "function",
    `the statement may call ${what}, and Seawall cannot see what that reads. Write out what it does in the statement or in a view, ${BY_HAND}`,
  )

export const unsteady = (name: string): Refusal =>
  new Refusal("function", `the result of ${name} can change while no row does. Call it outside the lookup.`)

export const ignored = (table: string, column: string): Refusal =>
  new Refusal(
    "ignored_column",
    `the statement reads ${column} of ${table}, whose changes are ignored. Name only the other columns, or take it out of "ignore".`,
  )

export const unlisted = (table: string): Refusal =>
  new Refusal(
    "unlisted_table",
    `the statement reads ${table}, which is not tracked. Add it to the "tables" of Postgres.layer, or run Postgres.install if it has been made anew.`,
  )

export const unrecorded = (table: string): Refusal =>
  new Refusal(
    "unrecorded_table",
    `some changes of ${table} are not being recorded: a trigger is missing or disabled, or may not write. Run Postgres.install.`,
  )

export const untrackable = (name: string, what: string): Refusal =>
  new Refusal(
    "unlisted_table",
    `${name} ${what}, which can change with no trigger firing. Read ordinary tables, ${BY_HAND}`,
  )

export const unsetSetting: Refusal = new Refusal(
  "setting",
  "the statement, or a view or policy under it, reads a setting that the lookup has not set. Set it from the cache's key, with set_config(name, value, true) in the same transaction.",
)

export const misplacedSetting: Refusal = new Refusal(
  "setting",
  "the statement calls set_config among other work. Send SELECT set_config(name, value, true) as a statement of its own.",
)

export const unknownSetting = (name: string): Refusal =>
  new Refusal(
    "setting",
    `the lookup has set ${name} to something that Seawall cannot know. Set role and search_path from a parameter or a literal that names what exists.`,
  )
