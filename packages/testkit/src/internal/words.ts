import type { Call, Part, Tier } from "../History.ts"

/** A version as `v3`, and any other result by its name. */
export const valueText = (value: number | string): string => (typeof value === "number" ? `v${value}` : value)

export const callText = ({ member, keys, nested, via }: Call, prefix = ""): string =>
  `${nested ? "nested " : ""}${prefix}${member}(${via ? `${via} ` : ""}${keys.length > 5 ? `${keys.length} keys` : keys.join(", ")})`

/** A call with its node, as in `A's get(x)`. */
export const whose = (call: Call, prefix = ""): string => `${call.node}'s ${callText(call, prefix)}`

export const partText = ({ key, answer, tag }: Part): string => `${tag ? "tag " : ""}${key} ${valueText(answer)}`

export const TIERS: Readonly<Record<Tier, string>> = {
  local: "a local copy",
  store: "the store",
  stale: "a stale entry",
  filter: "the filter",
  load: "a load",
  fallback: "the fallback",
}

export const ms = (millis: number): string => `${Math.round(millis)} ms`
