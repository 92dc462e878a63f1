import { Option, Schema as S } from "effect"
import { expect, it } from "vitest"
import { makeJsonCodec } from "../../src/internal/codec/value/json.ts"

/** What the quick decoder and the Schema's own make of each input. */
const bothWays = (schema, inputs) =>
  [true, false].map((quick) => {
    const { parse } = makeJsonCodec(schema, (why) => new Error(why), quick)
    return inputs.map((input) => Option.liftThrowable(parse)(JSON.stringify(input)))
  })

it("a hit reads a date as the Schema does, at every month's end and for texts that are no date", () => {
  const pad = (number, width = 2) => String(number).padStart(width, "0")
  const texts = []
  for (const year of [0, 999, 1000, 1600, 1900, 1969, 1970, 2000, 2023, 2024, 2100, 9999]) {
    for (let month = 0; month <= 13; month++) {
      for (const day of [0, 1, 28, 29, 30, 31, 32])
        texts.push(`${pad(year, 4)}-${pad(month)}-${pad(day)}T23:58:59.987Z`)
    }
  }
  for (let ms = -8.64e15; ms <= 8.64e15; ms += 8.64e13 - 1) texts.push(new Date(ms).toISOString())
  for (let ms = -3e13; ms < 2.5e14; ms += 3e11 + 12_345_677) texts.push(new Date(ms).toISOString())
  for (const time of [
    "24:00:00.000Z",
    "24:00:00.001Z",
    "00:60:00.000Z",
    "00:00:60.000Z",
    "00:00:00Z",
    "01:02:03.004+05:30",
  ])
    texts.push(`2024-02-29T${time}`)
  const inputs = [...texts, "", "soon", "2024", "2024-02-29T00:00:00.000Z\n", 0, null, {}].map((at) => ({ at }))
  const [quick, own] = bothWays(S.Struct({ at: S.Date }), inputs)
  expect(quick).toEqual(own)
  expect([own.some(Option.isSome), own.some(Option.isNone)]).toEqual([true, true])
})

it("a date keeps its checks, and its place in a union, an optional field, a class and a recursive Schema", () => {
  const Late = S.Date.check(S.isGreaterThanDate(new Date(5)))
  class Event extends S.Class<Event>("Event")({ at: Late }) {}
  const Chain = S.Struct({ at: Late, next: S.optionalKey(S.suspend(() => Chain)) })
  const dates = [new Date(0), new Date(9), "never", null]
  for (const [schema, wrap] of [
    [Late, (at) => at],
    [S.Array(S.NullOr(Late)), (at) => [at]],
    [S.Struct({ at: S.optional(Late) }), (at) => ({ at })],
    [S.Struct({ at: S.DateTimeUtcFromDate }), (at) => ({ at })],
    [S.Record(S.String, S.DateFromString), (at) => ({ at })],
    [Event, (at) => ({ at })],
    [Chain, (at) => ({ at: new Date(9), next: { at } })],
  ]) {
    const [quick, own] = bothWays(schema, dates.map(wrap))
    expect(quick).toStrictEqual(own)
    expect(own.slice(1, 3).map(Option.isSome)).toEqual([true, false])
  }
})
