/**
 * A simulated value says where it came from: `x@3` is version 3 of the row `x`. A suffix follows in any cache but the
 * first of the first `version`, and then what it was made of, as in `x@3~second #x=1 y=2 ##y=4 z=absent`. `#x` is a tag of
 * its own, and `##y` one that an inner value bore.
 *
 * @module
 */
import * as Option from "effect/Option"
import type { Answer, Part } from "../../History.ts"
import type { CacheName } from "../../Scenario.ts"

export type Value = Option.Option<string>

export const suffixOf = (cache: CacheName, upgraded: boolean): string =>
  (cache === "first" ? "" : `~${cache}`) + (upgraded ? "~upgraded" : "")

const textOf = (parts: ReadonlyArray<Part>, tagSign: string) =>
  parts.map(({ key, answer, tag }) => ` ${tag ? tagSign : ""}${key}=${answer}`).join("")

export const valueOf = (
  key: string,
  version: number | undefined,
  suffix: string,
  tags: ReadonlyArray<Part> = [],
  inner: ReadonlyArray<Part> = [],
): Value =>
  version === undefined
    ? Option.none()
    : Option.some(`${key}@${version}${suffix}${textOf(tags, "#")}${textOf(inner, "##")}`)

/** The tags that a value itself bears. */
export const tagsOf = (value: Value): Array<string> =>
  Option.isNone(value) ? [] : Array.from(value.value.matchAll(/ #([^#=]+)=/g), ([, tag]) => tag!)

/** A value of another key, cache or `version` is `"unknown"`. */
export const parse = (key: string, suffix: string, value: Value): { answer: Answer; parts: Array<Part> } => {
  if (Option.isNone(value)) return { answer: "absent", parts: [] }
  const [own = "", ...rest] = value.value.slice(key.length + 1).split(" ")
  const version = Number.parseInt(own)
  if (!value.value.startsWith(`${key}@`) || own !== `${version}${suffix}`) return { answer: "unknown", parts: [] }
  const parts = rest.map((part): Part => {
    const [key = "", answer = ""] = part.replace(/^#+/, "").split("=")
    return {
      key,
      answer: /^\d+$/.test(answer) ? Number(answer) : (answer as Answer),
      ...(part.startsWith("#") && { tag: true }),
    }
  })
  return { answer: version, parts }
}

/** Says whose value an `"unknown"` one is. */
export const strayText = (key: string, suffix: string, value: Value): string => {
  const text = `${Option.getOrUndefined(value)}`
  const [own, owner, ending] = /^(\w+)@\d+((?:~second)?(?:~upgraded)?)(?= |$)/.exec(text) ?? []
  if (own === undefined) return JSON.stringify(text)
  const other = owner !== key ? "key" : ending!.includes("~second") === suffix.includes("~second") ? "version" : "cache"
  return `another ${other}'s ${own}`
}
