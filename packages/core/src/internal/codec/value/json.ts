import * as Exit from "effect/Exit"
import * as Formatter from "effect/Formatter"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import type * as SchemaIssue from "effect/SchemaIssue"
import * as SchemaParser from "effect/SchemaParser"
import * as Bloom from "../../../store/Bloom.ts"
import { compileSchema } from "../../../unstable.ts"
import { confusionOf } from "../schema/confusion.ts"
import { listed } from "../schema/listed.ts"
import { builtInName } from "../schema/nodes.ts"
import { valueFormats } from "./custom.ts"
import { withQuickDates } from "./dates.ts"
import { same } from "./same.ts"
import { explain, explainThrown } from "../schema/schemaIssue.ts"
import { traitsOf } from "../schema/traits.ts"
import { toUnambiguousJson } from "../schema/unambiguous.ts"

/** A Schema's values to JSON text and back. Each throws for what does not fit. */
export interface JsonCodec<A> {
  /** Also throws for a value that `parse` would not give back. */
  readonly stringify: (value: A) => string
  readonly parse: (json: string) => A
}

/** Makes what is thrown for a value that does not fit. */
export type Refuse = (why: string) => Error

/** Under this a struct rejects a field that it does not list, so a union goes on to the member that lists it. */
export const EXACT: SchemaAST.ParseOptions = { onExcessProperty: "error" }

const CHANGED =
  "it would be read back as another value. Give the members of a union a tag, use a Schema such as Schema.Date in place of Schema.Any for what JSON cannot hold, and let each transformation decode to what it encoded"

class Unfit extends Error {}

const toText = (encoded: unknown): string => {
  const json: string | undefined = JSON.stringify(encoded)
  if (json === undefined) throw new Unfit("it has no JSON")
  return json
}

const faithful = <A>(schema: Schema.Codec<A, unknown>, quick: boolean): JsonCodec<A> => {
  const codec = toUnambiguousJson(schema)
  const decoder = quick ? Schema.make<typeof codec>(withQuickDates(codec.ast)) : codec
  compileSchema(decoder.ast)
  compileSchema(SchemaAST.flip(codec.ast))
  const encode = SchemaParser.encodeUnknownExit(codec)
  const decode = SchemaParser.decodeUnknownExit(decoder)
  const { swallowing, lossy } = traitsOf(schema.ast)
  const { ambiguous, readsNumbers } = confusionOf(schema.ast)
  const orThrow = <T>(exit: Exit.Exit<T, SchemaIssue.Issue>): T => {
    if (Exit.isSuccess(exit)) return exit.value
    throw new Unfit(explain(exit.cause, codec.ast))
  }
  /** Tries only the members that list every field of the input, and the others if none of those fits. */
  const exactFirst =
    <T>(run: (input: unknown, options?: SchemaAST.ParseOptions) => Exit.Exit<T, SchemaIssue.Issue>) =>
    (stripped: unknown, whole: unknown = stripped): T => {
      const exit = run(stripped, EXACT)
      return Exit.isSuccess(exit) ? exit.value : orThrow(run(whole))
    }
  const [encodeExactly, decodeExactly] = [exactFirst(encode), exactFirst(decode)]
  const exact = swallowing || readsNumbers
  const parse = exact
    ? (json: string) => decodeExactly(JSON.parse(json))
    : (json: string) => orThrow(decode(JSON.parse(json)))
  if (!lossy && !ambiguous) return { parse, stringify: (value) => toText(orThrow(encode(value))) }

  const type = SchemaAST.toType(schema.ast)
  return {
    parse,
    stringify: (value) => {
      const expected = listed(type, value, "value")
      const json = toText(exact ? encodeExactly(expected, value) : orThrow(encode(value)))
      if (!same(expected, parse(json))) throw new Unfit(CHANGED)
      return json
    },
  }
}

/**
 * Where two members of a union differ only in their code, no version can follow their order. So the value is stored
 * with a fingerprint of what it decodes to, and a reader that decodes it to anything else has a miss.
 */
const fingerprinted = <A>({ parse, stringify }: JsonCodec<A>): JsonCodec<A> => {
  const opening = (value: A) => `{"~decodes":"${Bloom.fingerprint(Formatter.format(value)).join("-")}","json":`
  return {
    stringify: (value) => {
      const json = stringify(value)
      return `${opening(parse(json))}${json}}`
    },
    parse: (text) => {
      const value = parse(text.slice(text.indexOf('"json":') + '"json":'.length, -1))
      if (!text.startsWith(opening(value))) throw new Unfit(CHANGED)
      return value
    },
  }
}

const unfit = (why: string): never => {
  throw new Unfit(why)
}

const codecOf = <A>(schema: Schema.Codec<A, unknown>, quick: boolean): JsonCodec<A> => {
  const custom = valueFormats.get(schema.ast)
  if (custom)
    return { stringify: (value) => custom.stringify(value, unfit), parse: custom.parse as JsonCodec<A>["parse"] }
  return confusionOf(schema.ast).identical ? fingerprinted(faithful(schema, quick)) : faithful(schema, quick)
}

/** What a Schema's `Some` holds, if it is an `Option` with no checks or transformation of its own. */
export const contentsOfOption = ({ ast }: Schema.Top): Schema.Codec<unknown, unknown> | undefined =>
  ast._tag === "Declaration" && builtInName(ast) === "Option" && ast.checks === undefined && ast.encoding === undefined
    ? Schema.make(ast.typeParameters[0]!)
    : undefined

const SOME = '{"_tag":"Some","value":'
const NONE = '{"_tag":"None"}'

/**
 * Most caches hold Options, and Schema checks an Option's contents twice, which doubles the cost of a decode. So it is
 * unwrapped here.
 */
const ofOption = (inner: JsonCodec<unknown>): JsonCodec<unknown> => ({
  stringify: (value) => {
    if (!Option.isOption(value)) throw new Unfit("Expected Option")
    return Option.isSome(value) ? `${SOME}${inner.stringify(value.value)}}` : NONE
  },
  parse: (json) => {
    if (json.slice(0, SOME.length) === SOME) return Option.some(inner.parse(json.slice(SOME.length, -1)))
    if (json !== NONE) throw new Unfit("Expected Option")
    return Option.none()
  },
})

/** A `quick` one decodes `withQuickDates`. */
export const makeJsonCodec = <A>(schema: Schema.Codec<A, unknown>, refuse: Refuse, quick = false): JsonCodec<A> => {
  const contents = contentsOfOption(schema)
  const { parse, stringify } = contents ? (ofOption(codecOf(contents, quick)) as JsonCodec<A>) : codecOf(schema, quick)
  const refusing =
    <I, O>(step: (input: I) => O) =>
    (input: I): O => {
      try {
        return step(input)
      } catch (error) {
        throw refuse(error instanceof Unfit ? error.message : explainThrown(error))
      }
    }
  return { parse: refusing(parse), stringify: refusing(stringify) }
}
