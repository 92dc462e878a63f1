/**
 * A vitest `globalSetup` that makes sure of Redis, Postgres and PgBouncer before any test needs them.
 *
 * @module
 */
import { spawnSync } from "node:child_process"
import { hasRedis, MIN_REDIS_MAJOR, pgbouncerPath, postgresFolder, redisVersion } from "./installed.ts"

const managers = {
  brew: { needsRoot: false, steps: ["install"] },
  "apt-get": { needsRoot: true, steps: ["update", "install -y"] },
  dnf: { needsRoot: true, steps: ["install -y"] },
  apk: { needsRoot: true, steps: ["add"] },
  zypper: { needsRoot: true, steps: ["--non-interactive install"] },
}

type Manager = keyof typeof managers

interface Server {
  readonly name: string
  readonly downloads: string
  readonly isInstalled: () => boolean
  readonly packages: Record<Manager, string>
}

const redis: Server = {
  name: "redis-server",
  downloads: "https://redis.io/downloads",
  isInstalled: () => redisVersion() !== undefined,
  packages: { brew: "redis", "apt-get": "redis-server", dnf: "redis", apk: "redis", zypper: "redis" },
}

const postgres: Server = {
  name: "Postgres",
  downloads: "https://www.postgresql.org/download",
  isInstalled: () => postgresFolder() !== undefined,
  packages: {
    brew: "postgresql",
    "apt-get": "postgresql",
    dnf: "postgresql-server postgresql-contrib",
    apk: "postgresql postgresql-contrib",
    zypper: "postgresql-server postgresql-contrib",
  },
}

const pgbouncer: Server = {
  name: "PgBouncer",
  downloads: "https://www.pgbouncer.org/downloads",
  isInstalled: () => pgbouncerPath() !== undefined,
  packages: { brew: "pgbouncer", "apt-get": "pgbouncer", dnf: "pgbouncer", apk: "pgbouncer", zypper: "pgbouncer" },
}

const succeeds = (command: string, output: "ignore" | "inherit"): boolean =>
  spawnSync(command, {
    shell: true,
    stdio: ["ignore", output, output],
    env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
  }).status === 0

const install = ({ name, downloads, isInstalled, packages }: Server): void => {
  const manager = (Object.keys(managers) as Array<Manager>).find((program) =>
    succeeds(`command -v ${program}`, "ignore"),
  )
  if (manager === undefined) throw new Error(`The tests need ${name} on the PATH: see ${downloads}`)
  const { needsRoot, steps } = managers[manager]
  const command = (sudo: string): string => {
    const prefix = needsRoot && process.getuid?.() !== 0 ? `${sudo} ` : ""
    return `${steps.map((step) => `${prefix}${manager} ${step}`).join(" && ")} ${packages[manager]}`
  }
  console.log(`${name} is missing. Trying: ${command("sudo -n")}`)
  if (!succeeds(command("sudo -n"), "inherit") || !isInstalled()) {
    throw new Error(`The tests need ${name}, and it could not be installed without you. Run: ${command("sudo")}`)
  }
}

/** Installs what is missing, if that needs no prompt. Otherwise throws, with the command to run. */
export const setup = (): void => {
  for (const server of [redis, postgres, pgbouncer]) if (!server.isInstalled()) install(server)
  if (!hasRedis()) {
    throw new Error(
      `The tests need Redis ${MIN_REDIS_MAJOR} or later, and the redis-server on the PATH is ${redisVersion()}: see ${redis.downloads}`,
    )
  }
}
