import { Options } from "@seawall/core"
import * as Predicate from "effect/Predicate"
import type { TypeCodec, Types } from "../../CacheOptions.ts"

/** A listed class. An instance of a subclass is none of its, since it would come back without its own methods. */
export interface Listed {
  /** No name of devalue's own begins so. */
  readonly label: `.${string}`
  readonly prototype: object
  readonly encode: (instance: object) => unknown
  readonly decode: (stored: unknown) => object
}

export type Classes = ReadonlyArray<Listed>

/** Whether all that an instance holds can be seen from outside. A class that extends a built-in one has hidden slots. */
const isOpen = (maker: unknown): boolean =>
  maker === Function.prototype || (!/\.#|\[native code\]/.test(String(maker)) && isOpen(Object.getPrototypeOf(maker)))

const listed = (name: string, type: Types[string]): Listed => {
  const label = `types: ${name}`
  if (!/^[\w$]+$/.test(name)) Options.refuse("types: each name", "letters and digits", name)
  if (!Predicate.isFunction(type)) {
    const { class: maker, encode, decode } = (type ?? {}) as TypeCodec
    for (const [field, given] of Object.entries({ class: maker, encode, decode }))
      Options.callback(`${label}.${field}`, given)
    return { label: `.${name}`, prototype: maker.prototype, encode, decode } as Listed
  }
  if (!isOpen(type)) {
    throw new RangeError(
      `${label} has private fields or extends a built-in class, so list it as { class, encode, decode }`,
    )
  }
  const { prototype } = type
  return {
    label: `.${name}`,
    prototype,
    encode: (instance) => ({ ...instance }),
    decode: (fields) => Object.create(prototype, Object.getOwnPropertyDescriptors(fields)),
  }
}

/** A list has no names that a bundler leaves alone, but says the same as long as those stay. */
export const classesOf = (types: Types | undefined): Classes =>
  Object.entries(types ?? {}).map(([name, type]) =>
    listed(Array.isArray(types) ? ((type as { name?: string })?.name ?? "") : name, type),
  )
