import { fork } from "node:child_process"
import { once } from "node:events"
import { bundled } from "@seawall/servers"
import { Effect } from "effect"

export const program = (name) => bundled(new URL(`fixtures/${name}.ts`, import.meta.url))

/** Starts a program of `fixtures`, until the scope closes. `call` runs one of the functions that it serves. */
export const startChild = Effect.fnUntraced(function* (path, settings) {
  const child = fork(path, [JSON.stringify(settings)], {
    execArgv: ["--max-old-space-size=512"],
    serialization: "advanced",
  })
  const exited = once(child, "exit")
  const signal = (name) => Effect.sync(() => child.kill(name))
  const kill = Effect.andThen(
    signal("SIGKILL"),
    Effect.promise(() => exited),
  )
  yield* Effect.addFinalizer(() => kill)
  const waiting = new Map()
  child.on("message", (reply) => waiting.get(reply.id)(reply))
  const replyTo = (id) =>
    Promise.race([
      new Promise((resolve) => waiting.set(id, resolve)),
      exited.then(() => ({ error: "the process died" })),
    ])
  const answer = (reply) =>
    Effect.flatMap(Effect.promise(reply), ({ value, error }) => (error ? Effect.fail(error) : Effect.succeed(value)))
  yield* answer(() => replyTo(0))
  const call = (name, argument) =>
    answer(() => (child.send({ id: waiting.size, name, argument }), replyTo(waiting.size)))
  return { call, kill, signal }
})
