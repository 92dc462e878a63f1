import { Options } from "@seawall/core"
import * as Schema from "effect/Schema"
import * as SchemaTransformation from "effect/SchemaTransformation"

/** The keys of the simulated cache, for each `key` that a check can be given. */
export interface Keys {
  readonly string: string
  readonly number: number
  readonly struct: { readonly tenant: string; readonly id: number }
  readonly address: string
}

export type KeyType = keyof Keys
export type Key = Keys[KeyType]

/** How the names in scenarios and histories stand for a cache's keys. */
export interface Naming {
  readonly schema: Schema.Codec<Key, unknown>
  readonly keyOf: (name: string) => Key
  /** The key as a change gives it, where that is another spelling. */
  readonly changedAs?: (name: string) => Key
  readonly nameOf: (key: unknown) => string
}

const listed = <K extends Key>(schema: Schema.Codec<K, unknown>, keys: Readonly<Record<string, K>>): Naming => {
  const same = Schema.toEquivalence(schema)
  const names = Object.keys(keys)
  return {
    schema: schema as Naming["schema"],
    keyOf: (name) => keys[Options.oneOf("A step's key", name, names)]!,
    nameOf: (key) => names.find((name) => same(keys[name]!, key as K)) ?? JSON.stringify(key),
  }
}

// Zero is falsy, and the structs fall together if either field is lost.
export const namings: Readonly<Record<KeyType, Naming>> = {
  string: { schema: Schema.String as Naming["schema"], keyOf: (name) => name, nameOf: String },
  address: {
    schema: Schema.Trim.pipe(Schema.decode(SchemaTransformation.toLowerCase())) as Naming["schema"],
    keyOf: (name) => `${name}@Shop`,
    changedAs: (name) => ` ${name.toUpperCase()}@shop`,
    nameOf: (key) => String(key).trim().toLowerCase().replace("@shop", ""),
  },
  number: listed(Schema.Finite, { x: 0, y: 7, z: -2.5 }),
  struct: listed(Schema.Struct({ tenant: Schema.String, id: Schema.Int }), {
    x: { tenant: "oak", id: 1 },
    y: { tenant: "elm", id: 1 },
    z: { tenant: "oak", id: 2 },
  }),
}
