import { bundled } from "@seawall/servers"
import { Context, Effect, type Scope } from "effect"
import { fork } from "node:child_process"
import { once } from "node:events"
import type { CacheSpec, HostCalls, WorkerCalls } from "./calls.ts"
import { link, type Remote } from "./link.ts"

/** A process with a cache of its own, and the faults that can strike it. */
export interface Worker {
  readonly call: Remote<Omit<WorkerCalls, "open" | "close">>
  /** Builds the worker's cache on `host` until the scope closes. It can then be opened again. */
  readonly open: (spec: CacheSpec, host: HostCalls) => Effect.Effect<void, never, Scope.Scope>
  readonly isAlive: () => boolean
  /** SIGKILL, and the wait for the exit. */
  readonly kill: Effect.Effect<void>
  /** Closes the cache's scope, and then ends the process. */
  readonly exit: Effect.Effect<void>
  /** SIGSTOP. */
  readonly pause: Effect.Effect<void>
  /** SIGCONT. */
  readonly resume: Effect.Effect<void>
}

/** A worker's program. */
const WORKER_MAIN: URL = new URL("workerMain.ts", import.meta.url)

/** Starts a worker from a form of its program, which ends with the scope or with this process. */
const forkWorker: (main: URL | string, execArgv: Array<string>) => Effect.Effect<Worker, never, Scope.Scope> =
  Effect.fnUntraced(function* (main: URL | string, execArgv: Array<string>) {
    const child = fork(main, { execArgv, serialization: "advanced" })
    const exited = once(child, "exit")
    const signal = (name: NodeJS.Signals) => Effect.sync(() => void child.kill(name))
    const kill = Effect.andThen(signal("SIGKILL"), Effect.asVoid(Effect.promise(() => exited)))
    yield* Effect.addFinalizer(() => kill)
    yield* Effect.promise(() =>
      Promise.race([
        once(child, "message"),
        exited.then(() => Promise.reject(new Error("A worker died as it started"))),
      ]),
    )

    let host: HostCalls
    const calls: HostCalls = {
      find: (key) => host.find(key),
      update: (key) => host.update(key),
      keys: () => host.keys(),
      report: (lookup) => host.report(lookup),
      log: (line) => host.log(line),
    }
    const call = link<WorkerCalls>(child, calls)

    return {
      call,
      open: (spec, newHost) =>
        Effect.acquireRelease(
          Effect.suspend(() => {
            host = newHost
            return Effect.orDie(call.open(spec))
          }),
          () => Effect.andThen(signal("SIGCONT"), Effect.ignore(call.close())),
        ),
      isAlive: () => child.connected,
      kill,
      exit: Effect.andThen(Effect.ignore(call.close()), kill),
      pause: signal("SIGSTOP"),
      resume: signal("SIGCONT"),
    }
  })

/** Whether workers run from their source, in which `mutate` can plant a fault. That makes each start slow. */
export const FromSource: Context.Reference<boolean> = Context.Reference("acceptance/FromSource", {
  defaultValue: () => false,
})

/** Starts a worker, until the scope closes. */
export const startWorker: Effect.Effect<Worker, never, Scope.Scope> = FromSource.use((fromSource) =>
  fromSource
    ? forkWorker(WORKER_MAIN, ["--conditions=seawall-source", "--import", "tsx"])
    : forkWorker(bundled(WORKER_MAIN), []),
)
