import { bundled } from "@seawall/servers"
import { Effect, type Scope } from "effect"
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

/** Starts a worker, which ends with the scope or with this process. */
export const startWorker: Effect.Effect<Worker, never, Scope.Scope> = Effect.gen(function* () {
  const child = fork(bundled(WORKER_MAIN), { execArgv: [], serialization: "advanced" })
  const exited = once(child, "exit")
  const signal = (name: NodeJS.Signals) => Effect.sync(() => void child.kill(name))
  const kill = Effect.andThen(signal("SIGKILL"), Effect.asVoid(Effect.promise(() => exited)))
  yield* Effect.addFinalizer(() => kill)
  yield* Effect.promise(() =>
    Promise.race([once(child, "message"), exited.then(() => Promise.reject(new Error("A worker died as it started")))]),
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
