import { Effect, type Scope } from "effect"
import { type ChildProcess, spawn } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

/** A temporary directory, and at most one `redis-server` at a time that works in it. */
export interface Supervisor {
  readonly dir: string
  /** Starts the server, and waits until it logs that it listens. */
  readonly start: (args: ReadonlyArray<string>) => Effect.Effect<void>
  readonly signal: (signal: NodeJS.Signals) => Effect.Effect<void>
  /** Sends SIGKILL, and waits for the exit. */
  readonly kill: Effect.Effect<void>
}

// The pipe to this shell closes however its parent dies. The last line that it read is the live server's id, if any.
const WATCHDOG = 'while read line; do pid=$line; done; [ -n "$pid" ] && kill -9 "$pid"; rm -rf "$1"'
const LISTENING = /Ready to accept connections|\+monitor master/

/** Leaves no process and no file behind, even when this process is killed. */
export const supervise: Effect.Effect<Supervisor, never, Scope.Scope> = Effect.gen(function* () {
  const dir = mkdtempSync(join(tmpdir(), "seawall-redis-"))
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "sh", dir], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  })
  let running: ChildProcess | undefined

  const kill = Effect.promise(async () => {
    if (running?.kill("SIGKILL")) await once(running, "exit")
  })
  const dismissWatchdog = Effect.promise(() => {
    watchdog.stdin.end()
    return once(watchdog, "exit")
  })
  yield* Effect.addFinalizer(() => Effect.andThen(kill, dismissWatchdog))

  const start = (args: ReadonlyArray<string>) =>
    Effect.callback<void>((resume) => {
      const server = spawn("redis-server", args, { cwd: dir, stdio: ["ignore", "pipe", "pipe"] })
      running = server
      watchdog.stdin.write(`${server.pid ?? ""}\n`)
      let log = ""
      const collect = (chunk: Buffer) => {
        log = (log + chunk).slice(-4_000)
        if (LISTENING.test(log)) resume(Effect.void)
      }
      server.stdout.on("data", collect)
      server.stderr.on("data", collect)
      server.once("error", (cause) => resume(Effect.die(new Error("Could not run redis-server", { cause }))))
      server.once("exit", () => watchdog.stdin.write("\n"))
      server.once("close", () => resume(Effect.die(new Error(`redis-server did not start:\n${log}`))))
    })

  return { dir, start, kill, signal: (signal) => Effect.sync(() => void running?.kill(signal)) }
})
