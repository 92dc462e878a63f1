/**
 * Stand-ins for a pipeline's Schemas, for keys and values that bring their own text. `@seawall/promise` is built on them.
 *
 * @module
 */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { type KeyFormat, keyFormats, type ValueFormat, valueFormats } from "./internal/codec/value/custom.ts"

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
