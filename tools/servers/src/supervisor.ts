import { Effect, type Scope } from "effect"
import { type ChildProcess, spawn } from "node:child_process"
import { once } from "node:events"
import { chownSync, mkdtempSync } from "node:fs"
import { tmpdir } from "node:os"
import { basename, join } from "node:path"

/** A temporary directory, and at most one server at a time that works in it. */
export interface Supervisor {
  readonly dir: string
  /** Starts the server, and waits until it logs that it listens. */
  readonly start: (args: ReadonlyArray<string>) => Effect.Effect<void>
  readonly signal: (signal: NodeJS.Signals) => Effect.Effect<void>
  /** Ends the server at once, and waits for the exit. */
  readonly kill: Effect.Effect<void>
}

// The pipe to this shell closes however its parent dies. The last line that it read is the live server's id, if any.
const WATCHDOG = 'while read line; do pid=$line; done; [ -n "$pid" ] && kill -s "$2" "$pid"; rm -rf "$1"'

/** A server's program. */
export interface Program {
  readonly path: string
  /** What it logs once it listens. */
  readonly listening: RegExp
  /** The signal that ends it at once, with any children. */
  readonly fatal: "KILL" | "QUIT"
  /** Who owns its directory and runs it, if not the current user. */
  readonly user?: { readonly uid: number; readonly gid: number } | undefined
}

/** Leaves no process and no file behind, even when this process is killed. */
export const superviseProgram = ({
  path,
  listening,
  fatal,
  user,
}: Program): Effect.Effect<Supervisor, never, Scope.Scope> =>
  Effect.gen(function* () {
    const dir = mkdtempSync(join(tmpdir(), `seawall-${basename(path).replace("-server", "")}-`))
    if (user) chownSync(dir, user.uid, user.gid)
    const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "sh", dir, fatal], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    })
    let running: ChildProcess | undefined

    const kill = Effect.promise(async () => {
      if (running?.kill(`SIG${fatal}`)) await once(running, "exit")
    })
    const dismissWatchdog = Effect.promise(() => {
      watchdog.stdin.end()
      return once(watchdog, "exit")
    })
    yield* Effect.addFinalizer(() => Effect.andThen(kill, dismissWatchdog))

    const start = (args: ReadonlyArray<string>) =>
      Effect.callback<void>((resume) => {
        const server = spawn(path, args, { ...user, cwd: dir, stdio: ["ignore", "pipe", "pipe"] })
        running = server
        watchdog.stdin.write(`${server.pid ?? ""}\n`)
        let log = ""
        const collect = (chunk: Buffer) => {
          log = (log + chunk).slice(-4_000)
          if (listening.test(log)) resume(Effect.void)
        }
        server.stdout.on("data", collect)
        server.stderr.on("data", collect)
        server.once("error", (cause) => resume(Effect.die(new Error(`Could not run ${path}`, { cause }))))
        server.once("exit", () => watchdog.stdin.write("\n"))
        server.once("close", () => resume(Effect.die(new Error(`${path} did not start:\n${log}`))))
      })

    return { dir, start, kill, signal: (signal) => Effect.sync(() => void running?.kill(signal)) }
  })

/** Supervises a `redis-server`. */
export const supervise: Effect.Effect<Supervisor, never, Scope.Scope> = superviseProgram({
  path: "redis-server",
  listening: /Ready to accept connections|\+monitor master/,
  fatal: "KILL",
})
