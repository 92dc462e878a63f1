/**
 * From the JSON that a trigger recorded to the rows that `columns` describes.
 *
 * @module
 */
import { Options } from "@seawall/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type * as SchemaAST from "effect/SchemaAST"

type Json = Readonly<Record<string, unknown>>

export const fieldsOf = (columns: Schema.Top): ReadonlyArray<SchemaAST.PropertySignature> => {
  const ast = Schema.isSchema(columns) ? Schema.toEncoded(columns).ast : undefined
  return ast?._tag === "Objects" && ast.indexSignatures.length === 0
    ? ast.propertySignatures
    : Options.refuse("Postgres.changes: columns", "a Schema.Struct with a field for each column", ast?._tag ?? columns)
}

/** The names of the columns, in an order that does not depend on the Struct's. */
export const columnNames = (columns: Schema.Top): Array<string> =>
  fieldsOf(columns)
    .map(({ name }) => String(name))
    .sort()

const digitsOf = (number: string) => number.replace(/e.*|\D/g, "").replace(/^0+|0+$/g, "")

/** Whether a number survives as a JavaScript one. Rounding an id would invalidate its neighbour instead. */
const isExact = (number: string) => number.length < 16 || digitsOf(number) === digitsOf(Number(number).toExponential())

/** Parses JSON, with the numbers that `keep` refuses as their text. */
const parse = (json: string, keep: (number: string) => boolean): Json => {
  let inString = false
  return JSON.parse(
    json.replace(/\\.|"|-?\d[\d.]*/g, (token) => {
      if (token === '"') inString = !inString
      return inString || token === '"' || keep(token) ? token : `"${token}"`
    }),
  )
}

/** A recorded row with each number as its text. */
export const withNumbersAsTexts = (json: string): Json => parse(json, () => false)

const mapTexts = (value: unknown, change: (text: string) => unknown): unknown => {
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change))
  return typeof value === "string" ? change(value) : value
}

/** JavaScript would read a time without a zone in the zone of whichever process took the row. */
const inUtc = (text: string) => (/T[\d:.]+$/.test(text) ? `${text}Z` : text)

const asBytes = (text: string) =>
  /^\\x[\da-f]*$/.test(text) ? Buffer.from(text.slice(2), "hex").toString("base64") : text

const asMillis = (text: string) => (/^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : text)

/** Decodes one version of a row, or says why it does not fit, in words that hold none of its values. */
export type RowDecoder<Row> = (json: string) => Effect.Effect<Result.Result<Row, string>>

/** `zoneless` has the columns whose type is `timestamp`. */
export const makeRowDecoder = <Row>(columns: Schema.Decoder<Row>, zoneless: ReadonlyArray<string>): RowDecoder<Row> => {
  const fields = fieldsOf(columns).map(({ name, type }) => ({
    name: String(name),
    read: Schema.decodeUnknownOption(Schema.toCodecJson(Schema.make<Schema.Codec<unknown>>(type))),
  }))
  const decode = Schema.decodeUnknownEffect(columns)

  // A column has several faithful readings, such as 7 and "7" for a bigint. Its field takes the first that it accepts.
  const encodedOf = (json: string): Result.Result<Json, string> => {
    const row: Json = /[\d.]{15}/.test(json) ? parse(json, isExact) : JSON.parse(json)
    const entries: Array<readonly [string, unknown]> = []
    for (const { name, read } of fields) {
      if (!Object.hasOwn(row, name)) return Result.fail(`its column "${name}" was not recorded`)
      const value = zoneless.includes(name) ? mapTexts(row[name], inUtc) : row[name]
      let accepted = read(value)
      if (Option.isNone(accepted)) {
        const others = [withNumbersAsTexts(json)[name], mapTexts(value, asBytes), mapTexts(value, asMillis)]
        accepted = Option.firstSomeOf(others.map((other) => read(other)))
      }
      if (Option.isNone(accepted)) {
        return Result.fail(`its column "${name}" ${value === null ? "is null" : "has a value that the Schema refuses"}`)
      }
      entries.push([name, accepted.value])
    }
    return Result.succeed(Object.fromEntries(entries))
  }

  return (json) =>
    Effect.suspend((): Effect.Effect<Result.Result<Row, string>, unknown> => {
      const encoded = encodedOf(json)
      return Result.isFailure(encoded)
        ? Effect.succeed(Result.fail(encoded.failure))
        : Effect.map(decode(encoded.success), Result.succeed)
    }).pipe(
      Effect.catchCause(() => Effect.succeed(Result.fail("a check or a transformation of the Schema refuses it"))),
    )
}
