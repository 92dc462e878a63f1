/**
 * The values of a statement's constants in one call, and their spelling in a tag.
 *
 * @module
 */
import type { Kind } from "../sql/keys.ts"
import type { Sent } from "./terms.ts"
import type { Constant } from "./values.ts"

/** The value of a setting that only the server knows. */
const COMPUTED = Symbol()

export const settingName = (name: Constant, sent: Sent): string => String(valueOf(name, sent)).toLowerCase()

export const valueOf = ({ source }: Constant, sent: Sent): unknown => {
  if ("literal" in source) return source.literal
  if ("parameter" in source) return sent.params[source.parameter - 1]
  // Postgres respells the values of its own settings, whose names have no dot.
  const name = settingName(source.setting, sent)
  return (name.includes(".") ? sent.settings.get(name) : undefined) ?? COMPUTED
}

/** Whether Postgres might read the clock if it took this for a time, or for an array, range or row of times. */
export const namesThePresent = (value: unknown): boolean => {
  if (typeof value === "string")
    return /(?<![a-z])(now|today|tomorrow|yesterday)(?![a-z])/i.test(`${value} ${value.replace(/["\\]/g, "")}`)
  if (typeof value !== "object" || value === null) return value === COMPUTED
  if (value instanceof Uint8Array) return namesThePresent(new TextDecoder().decode(value))
  return "toPostgres" in value || Object.values(value).some(namesThePresent)
}

/** A lone surrogate reaches the server as another character. */
const BROKEN_TEXT = /\p{Surrogate}/u

/** Only forms that every driver and every version of Postgres read alike have a spelling. */
const spell = (value: unknown, kind: Kind): string | undefined => {
  if (kind === "integer") {
    const isWhole =
      typeof value === "string"
        ? /^ *[+-]?\d+ *$/.test(value)
        : typeof value === "bigint" || Number.isSafeInteger(value)
    const whole = isWhole ? BigInt(value as string) : undefined
    return whole !== undefined && BigInt.asIntN(64, whole) === whole ? String(whole) : undefined
  }
  if (typeof value !== "string") return undefined
  if (kind !== "uuid") return BROKEN_TEXT.test(value) || value.includes("\0") ? undefined : value
  const digits = value.replace(/[{}-]/g, "").toLowerCase()
  return /^[\da-f]{32}$/.test(digits) ? digits.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-") : undefined
}

/** The values that a column which equals the constant can have, or `undefined` if that is not certain. */
export const spellings = (constant: Constant, kind: Kind, sent: Sent): ReadonlyArray<string> | undefined => {
  const value = valueOf(constant, sent)
  if (value === null) return []
  if (Array.isArray(value) !== (constant.isArray ?? false)) return undefined
  const spelled = (Array.isArray(value) ? value : [value]).filter((one) => one !== null).map((one) => spell(one, kind))
  return spelled.every((one) => one !== undefined) ? spelled : undefined
}
