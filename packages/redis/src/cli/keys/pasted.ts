import * as Result from "effect/Result"
import { looksLikeFlag } from "../arguments.ts"
import { printable } from "../format.ts"
import { readingsOf } from "./readings.ts"
import type { Note } from "./shape.ts"

/** One word of a shell. Only `$'…'` can spell what a terminal must not be sent. */
const quoted = (text: string): string => {
  if (/^[\w@%+:,./-]+$/.test(text)) return text
  if (printable(text) === text) return `'${text.replaceAll("'", String.raw`'\''`)}'`
  return `$'${printable(text.replace(/['\\]/g, String.raw`\$&`))}'`
}

/** What to put after a cache's name in a shell, so that `show` and `invalidate` find the key with this stored text. */
export const pasted = (text: string, note: Note | undefined): string => {
  const finds = (typed: string) =>
    Result.getOrUndefined(Result.try(() => readingsOf(typed, note, new Set())))?.includes(text)
  const typed = [printable(text), printable(JSON.stringify(text))].find(finds)
  const word = typed ?? text
  return `${typed === undefined ? "--exact " : ""}${looksLikeFlag(word) ? "-- " : ""}${quoted(word)}`
}
