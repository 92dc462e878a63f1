/**
 * The names of keys and channels. Only a key's own braces appear in one, and a cache's name holds no colon, so the text
 * before the first brace tells one prefix and cache from every other.
 *
 * @module
 */

import { Store } from "@seawall/core"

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

/** Undoes the escaping of a key, a prefix or a cache's name. */
export const unescape = (text: string): string => {
  if (!text.includes("%")) return text
  if (text === EMPTY) return ""
  return text.replace(/%(?:u([\dA-F]{4})|([\dA-F]{2}))/g, (_, long, short) =>
    String.fromCharCode(Number.parseInt(long ?? short, 16)),
  )
}

/** What follows an entry's name in the name of its control record: the key that holds its lease, intents and hand-off. */
export const CONTROL_SUFFIX = ":lease"

/** What follows the name of a change log's key, so that a clearing passes over it. */
export const LOG_SUFFIX = ":log"

/** Stands for the namespace of the tags. No cache's name escapes to this. */
const TAGS = "%tags"

/** The names that one store uses. */
export interface StoreNames {
  readonly prefix: string
  /** Channels ignore the db number, so it is part of their names. */
  readonly channel: string
  /** A primary's record. On Cluster it takes a hash tag that the primary serves. No cache's name escapes to this. */
  readonly record: (tag: string | undefined) => string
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
  /** The ready filter, its draft and its holds. */
  readonly filterKeys: readonly [filter: string, draft: string, holds: string]
  readonly wideStamp: string
  /** The key that exists while `Store.EVERY_KEY` has an intent. */
  readonly everyKeyControl: string
}

export const storeNames = (rawPrefix: string, db: number): StoreNames => {
  const prefix = rawPrefix.replace(IN_PREFIX, escapeUnit)
  const record = (tag: string | undefined) => `${prefix}:%server${tag === undefined ? "" : `:{${tag}}`}`
  return { prefix, channel: `${prefix}:feed:${db}`, record }
}

const namesUnder = (base: string, name: string, feed: CacheNames["feed"]): CacheNames => ({
  feed,
  base,
  entry: (key) => `${base}${escape(key)}}`,
  filter: `${base}${name}}`,
  filterKeys: [`${base}${name}}:filter`, `${base}${name}}:draft`, `${base}${name}}:holds`],
  wideStamp: `${base}${name}}:stamp`,
  everyKeyControl: `${base}${escape(Store.EVERY_KEY)}}${CONTROL_SUFFIX}`,
})

export const cacheNames = ({ prefix, channel }: StoreNames, mode: string, cache: string): CacheNames => {
  const name = cache === Store.TAGS ? TAGS : cache.replace(IN_CACHE, escapeUnit)
  return namesUnder(`${prefix}:${name}:{`, name, [channel, mode])
}

/** The key of a cache's note on the shape of its keys. Like a primary's record, it lies under no cache's name. */
export const keyShapeName = ({ prefix }: StoreNames, cache: string): string => `${prefix}:%shape:{${escape(cache)}}`

/** The start of a key's name, up to its first brace. */
export const baseOf = (name: string): string => name.slice(0, name.indexOf("{") + 1)

/** The names of the cache with this base, or `undefined` if it is no cache of this store, as under a longer prefix. */
export const namesOfBase = ({ prefix, channel }: StoreNames, mode: string, base: string): CacheNames | undefined => {
  const name = base.slice(prefix.length + 1, -2)
  const isOurs = base === `${prefix}:${name}:{` && !name.includes(":") && !name.startsWith("%s")
  return isOurs ? namesUnder(base, name, [channel, mode]) : undefined
}

/** The name of the cache with this base, or `undefined` if it is no cache of this store. */
export const cacheOfBase = (names: StoreNames, base: string): string | undefined => {
  if (namesOfBase(names, "", base) === undefined) return undefined
  const name = base.slice(names.prefix.length + 1, -2)
  return name === TAGS ? Store.TAGS : unescape(name)
}

/** The key that an entry's name stands for. */
export const keyOf = (entry: string, base: string): string => unescape(entry.slice(base.length, -1))
