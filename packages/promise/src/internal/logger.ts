import { Options } from "@seawall/core"
import * as Cause from "effect/Cause"
import * as Formatter from "effect/Formatter"
import * as EffectLogger from "effect/Logger"
import type { Logger } from "../Seawall.ts"
import { errorOf } from "./errors.ts"
import { reword } from "./words.ts"

const toStandardError = (message: string) => console.error(`seawall: ${message}`)
const DEFAULT: Logger = { info: toStandardError, warn: toStandardError, error: toStandardError }

const textOf = (part: unknown): string =>
  typeof part === "string" ? part : part instanceof Error ? (part.stack ?? part.message) : Formatter.format(part)

/** Passes the engine's log on. One text is the only call that console, pino and winston all read alike. */
export const loggerOf = (logger: Logger = DEFAULT): EffectLogger.Logger<unknown, void> => {
  for (const level of ["info", "warn", "error"] as const)
    Options.callback(`createSeawall: logger.${level}`, logger?.[level])
  return EffectLogger.make(({ message, logLevel, cause }) => {
    const [first, ...more] = [message].flat()
    const failure = cause.reasons.length === 0 || Cause.hasInterruptsOnly(cause) ? [] : [errorOf(cause)]
    try {
      const text = [reword(textOf(first)), ...[...more, ...failure].map(textOf)].join("\n")
      logger[logLevel === "Info" ? "info" : logLevel === "Warn" ? "warn" : "error"](text)
    } catch {
      // A throw would end the work that was being reported on.
    }
  })
}
