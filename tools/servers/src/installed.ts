import { spawnSync } from "node:child_process"
import { existsSync, readdirSync } from "node:fs"
import { delimiter, join } from "node:path"

/** The oldest major version of Redis that Seawall runs on. */
export const MIN_REDIS_MAJOR = 7

/** The version of the `redis-server` on the PATH, such as "7.0.15", or `undefined` when there is none. */
export const redisVersion = (): string | undefined =>
  /v=([\d.]+)/.exec(spawnSync("redis-server", ["--version"], { encoding: "utf8" }).stdout ?? "")?.[1]

/** Whether the PATH has a `redis-server` that is recent enough. */
export const hasRedis = (): boolean => Number.parseInt(redisVersion() ?? "0", 10) >= MIN_REDIS_MAJOR

/** The folder with Postgres's server programs, or `undefined`. Debian and Homebrew keep them off the PATH. */
export const postgresFolder = (): string | undefined => {
  const within = (parent: string) =>
    existsSync(parent) ? readdirSync(parent).map((name) => join(parent, name, "bin")) : []
  const onPath = (process.env.PATH ?? "").split(delimiter)
  return [...onPath, ...["/usr/lib/postgresql", "/opt/homebrew/opt", "/usr/local/opt"].flatMap(within)].find((folder) =>
    ["postgres", "initdb", "psql", "pgbench"].every((program) => existsSync(join(folder, program))),
  )
}

/** The path of PgBouncer, or `undefined`. Debian keeps it off an ordinary user's PATH. */
export const pgbouncerPath = (): string | undefined =>
  [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
    .map((folder) => join(folder, "pgbouncer"))
    .find(existsSync)
