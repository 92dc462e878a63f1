import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Logger from "effect/Logger"
import { RedisSetupError } from "../RedisSetupError.ts"
import { parseCommand } from "./arguments.ts"
import { follow } from "./commands/follow.ts"
import { invalidate } from "./commands/invalidate.ts"
import { keys } from "./commands/keys.ts"
import { list } from "./commands/list.ts"
import { show } from "./commands/show.ts"
import { HELP } from "./help.ts"
import { EXIT, type Outcome, Problem } from "./Problem.ts"
import { inTermsOfFlags, targetOf } from "./target.ts"
import { makeTerminal, type Streams, type Terminal } from "./terminal.ts"
import { visit } from "./visit.ts"

/** What the command is run in. */
export interface Host extends Streams {
  readonly env: Readonly<Record<string, string | undefined>>
  /** Ends `follow`, which has no end of its own. */
  readonly stop: AbortSignal
}

const run = Effect.fnUntraced(function* (argv: ReadonlyArray<string>, host: Host, terminal: Terminal) {
  const { command, flags } = parseCommand(argv)
  if (command.name === "help") {
    host.stdout.write(HELP)
    return "done" as Outcome
  }
  const redis = yield* visit(targetOf(flags, host.env), command.name, terminal)
  switch (command.name) {
    case "list":
      return yield* list(redis, terminal)
    case "keys":
      return yield* keys(redis, terminal, command)
    case "show":
      return yield* show(redis, terminal, command)
    case "invalidate":
      return yield* invalidate(redis, terminal, command)
    case "follow":
      return yield* follow(redis, terminal, command, host.stop)
  }
})

const problemOf = (cause: Cause.Cause<Error>): Problem => {
  const error = Cause.squash(cause)
  if (error instanceof Problem) return error
  if (error instanceof RedisSetupError) return new Problem({ kind: "usage", message: inTermsOfFlags(error.message) })
  if (Cause.hasDies(cause)) return new Problem({ kind: "failed", message: `it met a fault of its own: ${error}` })
  return new Problem({
    kind: "unavailable",
    message: `Redis is unavailable: ${inTermsOfFlags((error as Error).message)}.`,
  })
}

/** Runs the command with the arguments after its name, and gives its exit code. */
export const main = async (argv: ReadonlyArray<string>, host: Host): Promise<number> => {
  // Read apart from the other flags, since a mistake in those is reported as JSON too.
  const end = argv.indexOf("--")
  const terminal = makeTerminal(host, (end < 0 ? argv : argv.slice(0, end)).includes("--json"))
  // The store's log lines are for a process that lives on, and promise replays that this one will not make.
  const quiet = Logger.layer([])
  const exit = await Effect.runPromiseExit(run(argv, host, terminal).pipe(Effect.scoped, Effect.provide(quiet)))
  if (Exit.isSuccess(exit)) return EXIT[exit.value]
  const { kind, message } = problemOf(exit.cause)
  terminal.note(`seawall: ${message}`)
  terminal.result({ error: { kind, message } }, () => [])
  return EXIT[kind]
}
