/**
 * The names of keys and channels. Only a key's own braces appear in one, and a cache's name holds no colon, so the text
 * before the first brace tells one prefix and cache from every other.
 *
 * @module
 */

// With the `u` flag, `\p{Cs}` matches only a surrogate without its partner, which UTF-8 cannot carry.
const IN_KEY = /[%{}\p{Cc}\p{Cs}]/gu
const IN_PREFIX = /[%{}*?[\]\\\p{Cc}\p{Cs}]/gu
const IN_CACHE = /[:%{}*?[\]\\\p{Cc}\p{Cs}]/gu
const PLAIN = /^[ -$&-z]+$/
/** Stands for the empty key, since Cluster ignores `{}`. */
const EMPTY = "%"

const escapeUnit = (unit: string): string => {
  const hex = unit.charCodeAt(0).toString(16).toUpperCase()
  return hex.length > 2 ? `%u${hex}` : `%${hex.padStart(2, "0")}`
}

/** Any text as one that is never empty, holds no brace and survives UTF-8. Distinct texts stay distinct. */
export const escape = (text: string): string => (PLAIN.test(text) ? text : text.replace(IN_KEY, escapeUnit) || EMPTY)

const unescape = (text: string): string =>
  text === EMPTY
    ? ""
    : text.replace(/%(?:u([\dA-F]{4})|([\dA-F]{2}))/g, (_, long, short) =>
        String.fromCharCode(Number.parseInt(long ?? short, 16)),
      )

/** What follows an entry's name in the name of its control record: the key that holds its lease, intents and hand-off. */
export const CONTROL_SUFFIX = ":lease"

/** The names that one store uses. */
export interface StoreNames {
  readonly prefix: string
  /** Channels ignore the db number, so it is part of their names. */
  readonly channel: string
}

/** The names that one cache uses. */
export interface CacheNames {
  /** The first arguments of a script that announces. */
  readonly feed: readonly [channel: string, mode: string]
  /** The start of every key of this cache, and of no other key. It holds nothing that a glob would read. */
  readonly base: string
  readonly entry: (key: string) => string
  /** The start of the filter's keys, which share a hash slot. */
  readonly filter: string
}

export const storeNames = (rawPrefix: string, db: number): StoreNames => {
  const prefix = rawPrefix.replace(IN_PREFIX, escapeUnit)
  return { prefix, channel: `${prefix}:feed:${db}` }
}

export const cacheNames = ({ prefix, channel }: StoreNames, mode: string, cache: string): CacheNames => {
  const name = cache.replace(IN_CACHE, escapeUnit)
  const base = `${prefix}:${name}:{`
  return { feed: [channel, mode], base, entry: (key) => `${base}${escape(key)}}`, filter: `${base}${name || EMPTY}}` }
}

/** The key that an entry's name stands for. */
export const keyOf = (entry: string, base: string): string => unescape(entry.slice(base.length, -1))
