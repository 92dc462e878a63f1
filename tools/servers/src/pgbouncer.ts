import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { Effect, type Scope } from "effect"
import { pgbouncerPath } from "./installed.ts"
import { freePort, HOST } from "./ports.ts"
import { serverUser } from "./postgres.ts"
import type { Address } from "./redis.ts"
import { superviseProgram } from "./supervisor.ts"

/** Starts PgBouncer in transaction mode, with so many connections to each database of a server, until the scope closes. */
export const startPgBouncer: (server: Address, poolSize: number) => Effect.Effect<Address, never, Scope.Scope> =
  Effect.fnUntraced(function* (server: Address, poolSize: number) {
    const path = pgbouncerPath() ?? "pgbouncer"
    const { dir, start } = yield* superviseProgram({ path, listening: /process up/, fatal: "KILL", user: serverUser })
    const port = yield* freePort
    const settings = [
      "[databases]",
      `* = host=${server.host} port=${server.port} user=postgres`,
      "[pgbouncer]",
      `listen_addr = ${HOST}`,
      `listen_port = ${port}`,
      "unix_socket_dir =",
      "auth_type = any",
      "pool_mode = transaction",
      `default_pool_size = ${poolSize}`,
    ]
    writeFileSync(join(dir, "pgbouncer.ini"), `${settings.join("\n")}\n`)
    yield* start(["pgbouncer.ini"])
    return { host: HOST, port }
  })
