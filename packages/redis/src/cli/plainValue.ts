import { inspect } from "node:util"
import * as devalue from "devalue"
import * as Result from "effect/Result"
import type { Version } from "./keyState.ts"

const read = (json: string): unknown => {
  const { value } = JSON.parse(json) as { readonly value?: number | Array<unknown> }
  const labels = [value]
    .flat()
    .flatMap((part) => (Array.isArray(part) && `${part[0]}`.startsWith(".") ? [part[0] as string] : []))
  const revivers = labels.map((label) => [
    label,
    ([stored]: Array<unknown>) => ({ [label.slice(1) || "Buffer"]: stored }),
  ])
  return value === undefined ? value : devalue.unflatten(value, Object.fromEntries(revivers))
}

/** A value on one line: its JSON, or for one that `@seawall/promise` has stored, what a program would print. */
export const valueText = ({ version, json }: Version): string => {
  const whole = { depth: null, breakLength: Infinity, compact: true, maxArrayLength: null, maxStringLength: null }
  return version.startsWith("devalue-")
    ? Result.getOrElse(
        Result.try(() => inspect(read(json), whole)),
        () => json,
      )
    : json
}
