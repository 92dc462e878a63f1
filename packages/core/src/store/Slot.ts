/**
 * The stored format. An entry is a JSON array of one or two slots, newest first, each on a line of its own, so that a
 * store can replace one `version` without parsing the other:
 *
 * ```json
 * [{"format":1,"version":"5d1c09aa","freshUntil":1800000,"expiresAt":5400000,"loadMs":12,"value":{"id":7}}]
 * ```
 *
 * @module
 */

/** The time that stands for "never" in a slot. */
export const NEVER: number = Number.MAX_SAFE_INTEGER

/** When a value goes stale and when it may no longer be served, in epoch milliseconds, and how long it took to load. */
export interface Times {
  readonly freshUntil: number
  readonly expiresAt: number
  readonly loadMs: number
}

const COMMA = 44
const ZERO = 48
const SEPARATOR = ",\n"
const HEADER = /^\{"format":1,"version":"([\w.%-]+)","freshUntil":\d+,"expiresAt":(\d+),"loadMs":\d+,"value":/

/** The text of a slot before its value. It tells one stored value from the next. */
export const header = (version: string, times: Times): string =>
  `{"format":1,"version":"${version}","freshUntil":${times.freshUntil},"expiresAt":${times.expiresAt},"loadMs":${times.loadMs},"value":`

/** A slot for a value's JSON. `version` matches `[\w.%-]+`, and the times are whole and not negative. */
export const make = (version: string, times: Times, json: string): string => `${header(version, times)}${json}}`

/** What a slot says before its value. */
export interface Heading {
  readonly header: string
  readonly version: string
  readonly expiresAt: number
}

/** Reads a slot's header, or gives `undefined` when the text is no slot. */
export const inspect = (slot: string): Heading | undefined => {
  const match = HEADER.exec(slot)
  if (match === null) return undefined
  return { header: match[0], version: match[1]!, expiresAt: Number(match[2]) }
}

/** A slot's times, and its value's JSON. */
export interface Contents extends Times {
  readonly json: string
}

/**
 * Makes a reader of one version's slots, which gives `undefined` for any other text. `margin` is how many characters
 * stand on either side of the slot. Every hit comes this way, so it copies nothing and reads the digits where they are.
 */
export const reader = (version: string): ((text: string, margin: number) => Contents | undefined) => {
  const opening = `{"format":1,"version":"${version}","freshUntil":`
  const pattern = new RegExp(`${opening.replace(/[{.]/g, "\\$&")}\\d+,"expiresAt":\\d+,"loadMs":\\d+,"value":`, "y")
  let at = 0
  const numberAfter = (text: string, skip: number) => {
    let number = 0
    for (at += skip; text.charCodeAt(at) !== COMMA; at++) number = number * 10 + (text.charCodeAt(at) - ZERO)
    return number
  }
  return (text, margin) => {
    at = pattern.lastIndex = margin
    if (!pattern.test(text)) return undefined
    return {
      freshUntil: numberAfter(text, opening.length),
      expiresAt: numberAfter(text, ',"expiresAt":'.length),
      loadMs: numberAfter(text, ',"loadMs":'.length),
      json: text.slice(pattern.lastIndex, -1 - margin),
    }
  }
}

/** The slots of an entry. Whatever else the text holds is left out. */
export const split = (entry: string): Array<string> =>
  entry.startsWith("[") && entry.endsWith("]")
    ? entry
        .slice(1, -1)
        .split(SEPARATOR)
        .filter((slot) => HEADER.test(slot))
    : []

/** The entry that holds these slots. */
export const join = (slots: ReadonlyArray<string>): string => `[${slots.join(SEPARATOR)}]`

/** An entry's slot for one version. */
export const find = (entry: string, version: string): string | undefined =>
  split(entry).find((slot) => inspect(slot)?.version === version)

/** The same slot, no longer fresh. */
export const markStale = (slot: string): string => slot.replace(/"freshUntil":\d+/, '"freshUntil":0')
