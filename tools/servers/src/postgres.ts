import { execFile } from "node:child_process"
import { join } from "node:path"
import { promisify } from "node:util"
import { Effect, type Scope } from "effect"
import { postgresFolder } from "./installed.ts"
import { freePort, HOST } from "./ports.ts"
import type { Address } from "./redis.ts"
import { superviseProgram } from "./supervisor.ts"

/** A running Postgres, whose superuser `postgres` needs no password. */
export interface PostgresServer extends Address {
  readonly url: string
}

/** Postgres refuses to run as root. */
const NOBODY = { uid: 65_534, gid: 65_534 }

/** Starts an empty Postgres on a free loopback port, until the scope closes. */
export const startPostgres: Effect.Effect<PostgresServer, never, Scope.Scope> = Effect.gen(function* () {
  const folder = postgresFolder()
  if (folder === undefined) return yield* Effect.die(new Error("Postgres's server programs are not installed"))
  const user = process.getuid?.() === 0 ? NOBODY : undefined
  const { dir, start } = yield* superviseProgram({
    path: join(folder, "postgres"),
    listening: /ready to accept connections/,
    fatal: "QUIT",
    user,
  })
  const data = join(dir, "data")
  const settings = ["--username=postgres", "--auth=trust", "--no-sync", "--no-locale", "--encoding=UTF8"]
  yield* Effect.promise(() => promisify(execFile)(join(folder, "initdb"), [...settings, data], { ...user, cwd: dir }))
  const port = yield* freePort
  yield* start(["-D", data, "-h", HOST, "-p", String(port), "-k", "", "-F"])
  return { host: HOST, port, url: `postgres://postgres@${HOST}:${port}/postgres` }
})
