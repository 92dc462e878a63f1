import { execFile } from "node:child_process"
import { join } from "node:path"
import { promisify } from "node:util"
import { Effect, type Scope } from "effect"
import { postgresFolder } from "./installed.ts"
import { freePort, HOST } from "./ports.ts"
import type { Address } from "./redis.ts"
import { type Program, superviseProgram } from "./supervisor.ts"

/** A running Postgres, whose superuser `postgres` needs no password. */
export interface PostgresServer extends Address {
  readonly url: string
  /** Runs a script in `psql`, and gives its rows, with `|` between columns. It dies at the first error. */
  readonly psql: (script: string, user?: string) => Effect.Effect<string>
  /** Runs a script in `pgbench` with these flags, and gives its report. */
  readonly pgbench: (script: string, flags: ReadonlyArray<string>) => Effect.Effect<string>
  /** Ends the server with no checkpoint, as a crash would. */
  readonly kill: Effect.Effect<void>
  /** Kills the server if it runs, and starts it on the same port with the same data. */
  readonly restart: Effect.Effect<void>
}

/** Postgres and PgBouncer refuse to run as root. */
export const serverUser: Program["user"] = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined

/** Starts a server on the data that a program makes, whose last argument is the folder for it. */
const startOn = Effect.fnUntraced(function* (
  maker: string,
  flags: ReadonlyArray<string>,
  settings: ReadonlyArray<string>,
) {
  const folder = postgresFolder()
  if (folder === undefined) return yield* Effect.die(new Error("Postgres's server programs are not installed"))
  const user = serverUser
  const { dir, start, kill } = yield* superviseProgram({
    path: join(folder, "postgres"),
    listening: /ready to accept (read-only )?connections/,
    fatal: "QUIT",
    user,
  })
  const data = join(dir, "data")
  yield* Effect.promise(() => promisify(execFile)(join(folder, maker), [...flags, data], { ...user, cwd: dir }))
  const port = yield* freePort
  const restart = Effect.andThen(kill, start(["-D", data, "-h", HOST, "-p", String(port), "-k", "", "-F", ...settings]))
  yield* restart

  const client = (program: string, flags: ReadonlyArray<string>, script: string, role = "postgres") =>
    Effect.promise(async (signal) => {
      const target = ["-h", HOST, "-p", String(port), "-U", role, "postgres"]
      const env = { ...process.env, PGCLIENTENCODING: "UTF8" }
      const running = promisify(execFile)(join(folder, program), [...flags, ...target], { env, signal })
      // A client that stops at an error closes its input, and its exit code tells of that.
      running.child.stdin!.on("error", () => {}).end(script)
      return (await running).stdout.trimEnd()
    })

  const server: PostgresServer = {
    host: HOST,
    port,
    url: `postgres://postgres@${HOST}:${port}/postgres`,
    psql: (script, role) => client("psql", ["-XqAt", "-v", "ON_ERROR_STOP=1"], script, role),
    pgbench: (script, flags) => client("pgbench", ["--no-vacuum", "--file=-", ...flags], script),
    kill,
    restart,
  }
  return server
})

/** Starts an empty Postgres on a free loopback port, until the scope closes. */
export const startPostgres: Effect.Effect<PostgresServer, never, Scope.Scope> = startOn(
  "initdb",
  ["--username=postgres", "--auth=trust", "--no-sync", "--no-locale", "--encoding=UTF8"],
  [],
)

/** Starts a streaming replica that applies each commit this long after its primary. */
export const startReplica = (primary: Address, lagMs: number): Effect.Effect<PostgresServer, never, Scope.Scope> =>
  startOn(
    "pg_basebackup",
    ["-h", primary.host, "-p", String(primary.port), "-U", "postgres", "-c", "fast", "--no-sync", "-R", "-D"],
    ["-c", `recovery_min_apply_delay=${lagMs}`],
  )
