/**
 * For a face of your own on a cache, as `@seawall/promise` is: keys and values that bring their own text, and a get with no fiber.
 *
 * @module
 */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { Cache } from "./Cache.ts"
import { type KeyFormat, keyFormats, type ValueFormat, valueFormats } from "./internal/codec/value/custom.ts"
import { type CallbackGet, callbackGets } from "./internal/read/get.ts"

export type { CallbackGet }
export type { KeyFormat, Refuse, ValueFormat } from "./internal/codec/value/custom.ts"

const anything = <A>() => Schema.declare((input): input is A => !Option.isOption(input))

/**
 * For a pipeline's whole `key`.
 *
 * @example
 * ```ts
 * import { Custom } from "@seawall/core"
 *
 * export const Link = Custom.key<URL>({ textOf: (url) => url.href, copy: (url) => new URL(url) })
 * ```
 */
export const key = <K>(format: KeyFormat<K>): Schema.Codec<K, unknown> => {
  const schema = anything<K>()
  keyFormats.set(schema.ast, format as KeyFormat<unknown>)
  return schema
}

/**
 * For a pipeline's whole `value`, or all that its `Schema.Option` holds. Give that pipeline a `version`.
 *
 * @example
 * ```ts
 * import { Custom } from "@seawall/core"
 *
 * export const Link = Custom.value<URL>({ stringify: (url) => JSON.stringify(url), parse: (json) => new URL(JSON.parse(json)) })
 * ```
 */
export const value = <A>(format: ValueFormat<A>): Schema.Codec<A, unknown> => {
  const schema = anything<A>()
  valueFormats.set(schema.ast, format as ValueFormat<unknown>)
  return schema
}

/** A cache's `get` that calls back, and makes no fiber for a hit. There is none where a strategy has a `get` or `read` hook. */
export const callbackGet = <K, A, E>(cache: Cache<K, A, E>): CallbackGet<K, A, E> | undefined =>
  callbackGets.get(cache.get) as CallbackGet<K, A, E> | undefined
