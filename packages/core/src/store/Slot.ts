/**
 * The stored format. An entry is a JSON array of one or two slots, newest first, each on a line of its own, so that a
 * store can replace one `version` without parsing the other:
 *
 * ```json
 * [{"format":1,"version":"5d1c09aa","freshUntil":1800000,"expiresAt":5400000,"loadMs":12,"value":{"id":7}}]
 * ```
 *
 * A value that has tags or was made from other keys is in format 2, which adds its `Basis`. And while other entries rest
 * on this key, the first line is the key's stamp:
 *
 * ```json
 * [{"stamp":"k3x9"},
 * {"format":2,"version":"5d1c09aa","freshUntil":1800000,"expiresAt":5400000,"loadMs":12,"loadedAt":0,"lease":7,"basis":{"stamps":[]},"value":7}]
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

const SEPARATOR = ",\n"
const HEADER =
  /^\{"format":[12],"version":"([\w.%-]+)","freshUntil":\d+,"expiresAt":(\d+),"loadMs":\d+,(?:"value"|"loadedAt":\d+,"lease":\d+,"basis"):/
const STAMP = /\[\{"stamp":"[\w-]+"\}/y
/** Outside a string, only the slot's own last field can spell this: a basis never has a field of that name. */
const VALUE = ',"value":'

/** The stamps of some keys of one namespace, as they were when a value was made. */
export interface Stamps {
  readonly cache: string
  /** `null` for the namespace's one wide stamp. */
  readonly keys: ReadonlyArray<string> | null
  readonly tokens: ReadonlyArray<string>
  /** The `version` of each cache through which those keys were read, followed by "+tags" if it had a `tags` function. */
  readonly editions?: ReadonlyArray<string> | undefined
}

/** How long a value may last for the sake of those that it was made from, through any depth. */
export interface Bound {
  /** The shortest of their caches' fixed ttls. */
  readonly ttlMs?: number | undefined
  /** The earliest end that a ttl function gave to one of them, in epoch milliseconds. */
  readonly deadline?: number | undefined
}

/** What a value rests on. It is valid while the store still has every stamp. Readers pass over fields that they do not know. */
export interface Basis extends Bound {
  readonly stamps: ReadonlyArray<Stamps>
  /** Whether its cache's `tags` function had its say. */
  readonly tagged?: boolean | undefined
  /** Set where it was read through another Layer of the same store, whose changes a copy would hear of late. */
  readonly apart?: boolean | undefined
  /** Set where something that it rests on may have changed during its load. Such a value is handed off, and never stored. */
  readonly unproven?: boolean | undefined
}

/** What format 2 adds to a slot. */
export interface Provenance {
  readonly loadedAt: number
  /** The number of the lease that it was loaded under, or zero. */
  readonly lease: number
  readonly basis: Basis
}

const opening = (format: 1 | 2, version: string, times: Times): string =>
  `{"format":${format},"version":"${version}","freshUntil":${times.freshUntil},"expiresAt":${times.expiresAt},"loadMs":${times.loadMs},`

/** The text of a slot before its value, or in format 2 before its basis. It tells one stored value from the next. */
export const header = (version: string, times: Times, from?: Provenance): string =>
  from === undefined
    ? `${opening(1, version, times)}"value":`
    : `${opening(2, version, times)}"loadedAt":${from.loadedAt},"lease":${from.lease},"basis":`

/**
 * A slot for a value's JSON. `version` matches `[\w.%-]+`, and the times are whole and not negative.
 *
 * @example
 * ```ts
 * import { Slot } from "@seawall/core"
 *
 * const until = Date.now() + 60_000
 * export const stored = Slot.make("1", { freshUntil: until, expiresAt: until, loadMs: 12 }, JSON.stringify({ price: 450 }))
 * ```
 */
export const make = (version: string, times: Times, json: string, from?: Provenance): string =>
  from === undefined
    ? `${header(version, times)}${json}}`
    : `${header(version, times, from)}${JSON.stringify(from.basis)}${VALUE}${json}}`

/** Whether a slot, of either format, has the version and the times of this plain `header`. */
export const hasTimesOf = (slot: string, header: string): boolean =>
  slot.startsWith(header.slice('{"format":1'.length, -'"value":'.length), '{"format":1'.length)

/** What a slot says before its value, or in format 2 before its basis. */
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
  readonly from?: Provenance | undefined
}

const isTexts = (list: unknown): list is Array<string> =>
  Array.isArray(list) && list.every((item) => typeof item === "string")

const isStamps = (stamps: Stamps): boolean =>
  typeof stamps.cache === "string" &&
  (stamps.keys === null || isTexts(stamps.keys)) &&
  isTexts(stamps.tokens) &&
  isTexts(stamps.editions ?? []) &&
  stamps.tokens.length === (stamps.keys?.length ?? 1)

const basisIn = (json: string): Basis | undefined => {
  try {
    const basis = JSON.parse(json) as Basis
    return basis.stamps.every(isStamps) ? basis : undefined
  } catch {
    return undefined
  }
}

/** A basis with its text in a slot. */
export interface KnownBasis {
  readonly text: string
  readonly basis: Basis
}

/** A copy of a basis for a reader to recognise. It keeps no other text alive. */
export const know = (basis: Basis): KnownBasis => {
  const text = JSON.stringify(basis)
  return { text, basis: JSON.parse(text) as Basis }
}

/**
 * Makes a reader of one version's slots, which gives `undefined` for any other text. `margin` is how many characters
 * stand on either side of the slot. A basis that is `known` is not parsed again.
 */
export const reader = (
  version: string,
): ((text: string, margin: number, known?: KnownBasis) => Contents | undefined) => {
  const times = `"version":"${version.replaceAll(".", "\\.")}","freshUntil":(\\d+),"expiresAt":(\\d+),"loadMs":(\\d+),`
  const plain = new RegExp(`\\{"format":1,${times}"value":`, "y")
  const stamped = new RegExp(`\\{"format":2,${times}"loadedAt":(\\d+),"lease":(\\d+),"basis":`, "y")
  return (text, margin, known) => {
    const pattern = text[margin + '{"format":'.length] === "1" ? plain : stamped
    pattern.lastIndex = margin
    const match = pattern.exec(text)
    if (match === null) return undefined
    let start = pattern.lastIndex
    let from: Provenance | undefined
    if (pattern === stamped) {
      const end = text.indexOf(VALUE, start)
      if (end < 0) return undefined
      const written = text.slice(start, end)
      const basis = written === known?.text ? known.basis : basisIn(written)
      if (basis === undefined) return undefined
      from = { loadedAt: Number(match[4]), lease: Number(match[5]), basis }
      start = end + VALUE.length
    }
    const json = text.slice(start, -1 - margin)
    return { freshUntil: Number(match[1]), expiresAt: Number(match[2]), loadMs: Number(match[3]), json, from }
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

/** The entry that holds these slots, and the key's stamp if it has one. A token is 1 to 48 characters of `[\w-]`. */
export const join = (slots: ReadonlyArray<string>, token?: string): string =>
  `[${(token === undefined ? slots : [`{"stamp":"${token}"}`, ...slots]).join(SEPARATOR)}]`

/** The token of a key's stamp. The entry's first 64 characters are enough. */
export const stampOf = (entry: string): string | undefined => {
  STAMP.lastIndex = 0
  return STAMP.test(entry) ? entry.slice('[{"stamp":"'.length, STAMP.lastIndex - '"}'.length) : undefined
}

/** An entry's slot for one version. */
export const find = (entry: string, version: string): string | undefined =>
  split(entry).find((slot) => inspect(slot)?.version === version)

/** The same slot, no longer fresh. */
export const asStale = (slot: string): string => slot.replace(/"freshUntil":\d+/, '"freshUntil":0')
