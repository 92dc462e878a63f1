import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { bundled, until } from "@seawall/servers"
import { Effect } from "effect"
import { onTestFinished } from "vitest"

const root = fileURLToPath(new URL("../..", import.meta.url))

/**
 * Starts a command in a process group of its own, as a shell would. With `fromSource` it is run as its root script does,
 * and otherwise bundled, which is quicker.
 */
export const start = (
  name: "demo" | "storefront" | "fastify",
  args: Array<string> = [],
  env: NodeJS.ProcessEnv = {},
  { fromSource = false } = {},
) => {
  const main = new URL(`../src/${name}/main.ts`, import.meta.url)
  const program = fromSource ? ["--conditions=seawall-source", "--import", "tsx", fileURLToPath(main)] : [bundled(main)]
  // PGlite is not worth optimising for so short a run.
  const child = spawn(process.execPath, ["--liftoff-only", ...program, ...args], {
    cwd: root,
    detached: true,
    env: { ...process.env, REDIS_URL: undefined, DATABASE_URL: undefined, ...env },
  })
  const output = { stdout: "", stderr: "" }
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text))
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text))
  onTestFinished(() => void child.kill("SIGKILL"))
  return {
    // The nodes inherit its pipes, so these close only once they too are gone.
    ended: once(child, "close").then(([code]) => ({ code, ...output })),
    printed: (pattern: RegExp) => Effect.runPromise(until(`${pattern}`, () => pattern.exec(output.stdout), 90_000)),
    kill: () => child.kill("SIGKILL"),
    ctrlC: () => process.kill(-child.pid!, "SIGINT"),
  }
}

export const run = (...args: Parameters<typeof start>) => start(...args).ended

export const scratchFolder = () => {
  const folder = mkdtempSync(join(tmpdir(), "seawall-example-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return folder
}
