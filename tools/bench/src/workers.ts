/**
 * Worker processes. They run this package as `tsc` compiles it, under plain Node: `tsx` names every closure as it is
 * made, which would slow the loops and the floors, and Seawall must resolve to the `dist` that users install.
 *
 * @module
 */
import { execFile, fork } from "node:child_process"
import { once } from "node:events"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { Data, Effect, type Scope } from "effect"
import type { Request, Response } from "./worker/host.ts"

/** The run cannot go on: its arguments are wrong, a check failed, or a worker died. */
export class BenchError extends Data.TaggedError("BenchError")<{ readonly message: string }> {}

interface Modules {
  readonly throughput: typeof import("./worker/throughput.ts")
  readonly node: typeof import("./worker/node.ts")
  readonly scale: typeof import("./worker/scale.ts")
  readonly watcher: typeof import("./worker/watcher.ts")
  readonly yardstick: typeof import("./worker/yardstick.ts")
  readonly testkit: typeof import("./worker/testkit.ts")
}

type Args<F> = F extends (...args: infer A) => unknown ? A : never
type Result<F> = F extends (...args: never) => infer A ? Awaited<A> : never

/** Calls an export of a worker's module. */
export type Worker<Name extends keyof Modules> = <Export extends keyof Modules[Name] & string>(
  name: Export,
  ...args: Args<Modules[Name][Export]>
) => Effect.Effect<Result<Modules[Name][Export]>, BenchError>

const FLAGS: Partial<Record<keyof Modules, Array<string>>> = {
  scale: ["--expose-gc", "--max-old-space-size=4096"],
  watcher: ["--max-old-space-size=512"],
}

const inPackage = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url))

/** Compiles the workers. */
export const compile: Effect.Effect<unknown, BenchError> = Effect.tryPromise({
  try: () => promisify(execFile)(inPackage("../../node_modules/.bin/tsc"), ["-p", inPackage("tsconfig.json")]),
  catch: (error) =>
    new BenchError({ message: `The workers did not compile: ${(error as { stdout?: string }).stdout || error}` }),
})

/** Starts a worker, which is killed when the scope closes. Its failures begin with `label`. */
export const startWorker = <Name extends keyof Modules>(
  module: Name,
  label: string,
  flags: ReadonlyArray<string> = FLAGS[module] ?? [],
): Effect.Effect<Worker<Name>, never, Scope.Scope> =>
  Effect.gen(function* () {
    const child = fork(inPackage("dist/worker/host.js"), [module], {
      execArgv: [...flags],
      env: { ...process.env, NODE_OPTIONS: "" },
      // What a library logs stays out of the report.
      stdio: ["ignore", process.stderr, process.stderr, "ipc"],
      serialization: "advanced",
    })
    const exited = once(child, "exit")
    yield* Effect.addFinalizer(() => Effect.promise(() => (child.kill("SIGKILL"), exited)))

    const waiting = new Map<number, (response: Response) => void>()
    let calls = 0
    child.on("message", (response: Response) => waiting.get(response.id)?.(response))
    child.on("exit", (code, signal) =>
      waiting.forEach((done, id) => done({ id, error: `ended with ${signal ?? code}` })),
    )

    return (name, ...args) =>
      Effect.callback((resume) => {
        const request: Request = { id: calls++, name, args }
        const done = (response: Response) => {
          waiting.delete(request.id)
          resume(
            "error" in response
              ? Effect.fail(new BenchError({ message: `${label}: ${response.error}` }))
              : Effect.succeed(response.value as never),
          )
        }
        waiting.set(request.id, done)
        child.send(request, (error) => error && done({ id: request.id, error: error.message }))
      })
  })
