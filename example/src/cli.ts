/**
 * What the demo and the storefront share as commands: arguments, the environment and one-line errors.
 *
 * @module
 */
import { parseArgs, type ParseArgsConfig } from "node:util"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Config, Console, Effect, Option, Redacted, Runtime, Schema } from "effect"

/** A failure whose message is all that the person at the terminal needs. It holds no password. */
export class UserError extends Schema.TaggedError<UserError>()("UserError", { message: Schema.String }) {}

/** The message of the innermost cause, which is the one that says what went wrong. */
export const rootMessage = (error: unknown): string => {
  if (error instanceof AggregateError) return rootMessage(error.errors[0])
  if (!(error instanceof Error)) return String(error)
  return (error.cause === undefined ? "" : rootMessage(error.cause)) || error.message
}

/** Turns any failure into a `UserError` that begins with `context`. */
export const explain =
  (context: string) =>
  (error: unknown): UserError =>
    error instanceof UserError ? error : new UserError({ message: `${context}: ${rootMessage(error)}` })

/** A URL from the environment, without the spaces round it. A blank one counts as unset. */
export const urlFromEnv = (name: string): Config.Config<Option.Option<Redacted.Redacted>> =>
  Config.String(name).pipe(
    Config.withDefault(""),
    Config.map((url) => (url.trim() === "" ? Option.none() : Option.some(Redacted.make(url.trim())))),
  )

/** This process's options. */
export const readOptions = <const Options extends NonNullable<ParseArgsConfig["options"]>>(
  options: Options,
): Effect.Effect<ReturnType<typeof parseArgs<{ options: Options }>>["values"], UserError> =>
  Effect.try({
    // pnpm passes on the "--" that npm needs.
    try: () => parseArgs({ options, args: process.argv.slice(2).filter((arg) => arg !== "--") }).values,
    catch: (error) => new UserError({ message: `${rootMessage(error)}. Try --help.` }),
  })

/** Runs a command until it ends or Ctrl-C. A failure is one line on stderr and exit code 1. */
export const runCommand = (name: string, command: Effect.Effect<void, Error>): void =>
  command.pipe(
    Effect.catch((error) => {
      const message = error instanceof UserError ? error.message : rootMessage(error)
      const line = Console.error(`${name}: ${message.replace(/\s*\n\s*/g, " ")}`)
      return Effect.andThen(line, Effect.fail({ [Runtime.errorReported]: false }))
    }),
    NodeRuntime.runMain,
  )
