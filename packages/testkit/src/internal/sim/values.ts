/**
 * A simulated value says where it came from: `x@3` is version 3 of the row `x`. A mark follows in any cache but the
 * first of the first `version`, and then what nested gets gave, as in `x@3~second y=2 z=absent`.
 *
 * @module
 */
import * as Option from "effect/Option"
import type { Answer, Part } from "../../History.ts"
import type { CacheName } from "../../Scenario.ts"

export type Value = Option.Option<string>

export const markOf = (cache: CacheName, upgraded: boolean): string =>
  (cache === "first" ? "" : `~${cache}`) + (upgraded ? "~upgraded" : "")

export const valueOf = (
  key: string,
  version: number | undefined,
  mark: string,
  parts: ReadonlyArray<Part> = [],
): Value =>
  version === undefined
    ? Option.none()
    : Option.some(`${key}@${version}${mark}${parts.map(({ key, answer }) => ` ${key}=${answer}`).join("")}`)

/** A value of another key, cache or `version` is `"unknown"`. */
export const parse = (key: string, mark: string, value: Value): { answer: Answer; parts: Array<Part> } => {
  if (Option.isNone(value)) return { answer: "absent", parts: [] }
  const [own = "", ...rest] = value.value.slice(key.length + 1).split(" ")
  const version = Number.parseInt(own)
  if (!value.value.startsWith(`${key}@`) || own !== `${version}${mark}`) return { answer: "unknown", parts: [] }
  const parts = rest.map((part): Part => {
    const [key = "", answer = ""] = part.split("=")
    return { key, answer: /^\d+$/.test(answer) ? Number(answer) : (answer as Answer) }
  })
  return { answer: version, parts }
}
