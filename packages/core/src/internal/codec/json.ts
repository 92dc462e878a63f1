import { Exit, Option, Predicate, type Schema, SchemaAST, type SchemaIssue, SchemaParser } from "effect"
import { compileSchema } from "../../unstable.ts"
import { explain } from "./schemaIssue.ts"
import { toUnambiguousJson } from "./unambiguous.ts"

/** A Schema's values to JSON text and back. Each throws for what does not fit. */
export interface JsonCodec<A> {
  readonly stringify: (value: A) => string
  readonly parse: (json: string) => A
}

/** Makes what is thrown for a value that does not fit. */
export type Refuse = (why: string) => Error

const plain = <A>(schema: Schema.Codec<A, unknown>, refuse: Refuse): JsonCodec<A> => {
  const codec = toUnambiguousJson(schema)
  compileSchema(codec.ast)
  compileSchema(SchemaAST.flip(codec.ast))
  const encode = SchemaParser.encodeUnknownExit(codec)
  const decode = SchemaParser.decodeUnknownExit(codec)
  const orThrow = <T>(exit: Exit.Exit<T, SchemaIssue.Issue>): T => {
    if (Exit.isSuccess(exit)) return exit.value
    throw refuse(explain(exit.cause))
  }
  return {
    stringify: (value) => {
      const json: string | undefined = JSON.stringify(orThrow(encode(value)))
      if (json === undefined) throw refuse("it has no JSON")
      return json
    },
    parse: (json) => orThrow(decode(JSON.parse(json))),
  }
}

const isBareOption = (schema: Schema.Top): schema is Schema.Option<Schema.Codec<unknown, unknown>> => {
  const { annotations, checks, encoding } = schema.ast
  const { representation } = annotations ?? {}
  const isOption = Predicate.hasProperty(representation, "id") && representation.id === "effect/schema/Option"
  return isOption && checks === undefined && encoding === undefined && "value" in schema
}

const SOME = '{"_tag":"Some","value":'

/**
 * Most caches hold Options, and Schema checks an Option's contents twice, which doubles the cost of a decode. So a `Some`
 * is unwrapped here. The text is the same.
 */
export const makeJsonCodec = <A>(schema: Schema.Codec<A, unknown>, refuse: Refuse): JsonCodec<A> => {
  const whole = plain(schema, refuse)
  if (!isBareOption(schema)) return whole
  const inner = plain(schema.value, refuse)
  return {
    stringify: (value) =>
      Option.isOption(value) && Option.isSome(value)
        ? `${SOME}${inner.stringify(value.value)}}`
        : whole.stringify(value),
    parse: (json) =>
      json.slice(0, SOME.length) === SOME
        ? (Option.some(inner.parse(json.slice(SOME.length, -1))) as A)
        : whole.parse(json),
  }
}
