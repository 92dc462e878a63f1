import { spawnSync } from "node:child_process"

/** The oldest major version of Redis that Seawall runs on. */
export const MIN_REDIS_MAJOR = 7

/** The version of the `redis-server` on the PATH, such as "7.0.15", or `undefined` when there is none. */
export const redisVersion = (): string | undefined =>
  /v=([\d.]+)/.exec(spawnSync("redis-server", ["--version"], { encoding: "utf8" }).stdout ?? "")?.[1]

/** Whether the PATH has a `redis-server` that is recent enough. */
export const hasRedis = (): boolean => Number.parseInt(redisVersion() ?? "0", 10) >= MIN_REDIS_MAJOR
