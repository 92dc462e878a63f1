/**
 * A vitest `globalSetup` that makes sure of a `redis-server` before any test needs one.
 *
 * @module
 */
import { spawnSync } from "node:child_process"
import { hasRedis, MIN_REDIS_MAJOR, redisVersion } from "./installed.ts"

interface PackageManager {
  readonly program: string
  readonly needsRoot: boolean
  readonly steps: ReadonlyArray<string>
}

const managers: ReadonlyArray<PackageManager> = [
  { program: "brew", needsRoot: false, steps: ["install redis"] },
  { program: "apt-get", needsRoot: true, steps: ["update", "install -y redis-server"] },
  { program: "dnf", needsRoot: true, steps: ["install -y redis"] },
  { program: "apk", needsRoot: true, steps: ["add redis"] },
  { program: "zypper", needsRoot: true, steps: ["--non-interactive install redis"] },
]

const succeeds = (command: string, output: "ignore" | "inherit"): boolean =>
  spawnSync(command, {
    shell: true,
    stdio: ["ignore", output, output],
    env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
  }).status === 0

const install = (): void => {
  const manager = managers.find(({ program }) => succeeds(`command -v ${program}`, "ignore"))
  if (manager === undefined) {
    throw new Error(
      `The tests need redis-server ${MIN_REDIS_MAJOR} or later on the PATH: see https://redis.io/downloads`,
    )
  }
  const command = (sudo: string): string => {
    const prefix = manager.needsRoot && process.getuid?.() !== 0 ? `${sudo} ` : ""
    return manager.steps.map((step) => `${prefix}${manager.program} ${step}`).join(" && ")
  }
  console.log(`redis-server is missing. Trying: ${command("sudo -n")}`)
  if (!succeeds(command("sudo -n"), "inherit") || redisVersion() === undefined) {
    throw new Error(`The tests need redis-server, and it could not be installed without you. Run: ${command("sudo")}`)
  }
}

/** Installs Redis if it is missing and that needs no prompt. Otherwise throws, with the command to run. */
export const setup = (): void => {
  if (redisVersion() === undefined) install()
  if (!hasRedis()) {
    throw new Error(
      `The tests need Redis ${MIN_REDIS_MAJOR} or later, and the redis-server on the PATH is ${redisVersion()}: see https://redis.io/downloads`,
    )
  }
}
