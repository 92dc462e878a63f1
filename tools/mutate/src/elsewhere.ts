/**
 * The other ways to catch a fault: a test file, and the chaos run. Each is a process of its own.
 *
 * @module
 */
import { spawnSync } from "node:child_process"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { type Fault, plant, root } from "./Fault.ts"

/** Runs Node with some files that last as long, and gives the first line of its output that shows a failure. */
const failureOf = (
  files: Readonly<Record<string, string>>,
  command: (folder: string) => { readonly args: ReadonlyArray<string>; readonly options?: string },
  failure: RegExp,
): string | undefined => {
  const folder = mkdtempSync(join(tmpdir(), "seawall-mutate-"))
  try {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
    const { args, options = "" } = command(folder)
    const env = { ...process.env, NO_COLOR: "1", NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} ${options}` }
    const { status, stdout, stderr } = spawnSync(process.execPath, args, {
      cwd: root,
      env,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    })
    if (status === 0) return undefined
    const line = failure.exec(stdout + stderr)?.[1]
    if (line === undefined) throw new Error(`node ${args.join(" ")} could not be run:\n${stdout}${stderr}`)
    return line
  } finally {
    rmSync(folder, { recursive: true })
  }
}

/** The title of a test in the file that fails with the fault. */
export const failingTest = (fault: Fault, test: string): string | undefined => {
  const { path, source } = plant(fault)
  const config = `export default {
    root: ${JSON.stringify(root)},
    ssr: { resolve: { conditions: ["seawall-source", "node"] } },
    plugins: [{ name: "plant", enforce: "pre", load: (id) => (id === ${JSON.stringify(path)} ? ${JSON.stringify(source)} : null) }],
    test: { include: [${JSON.stringify(test)}], bail: 1, testTimeout: 20_000 },
  }`
  const command = (folder: string) => ({
    args: ["node_modules/vitest/vitest.mjs", "run", "--config", join(folder, "config.mjs")],
  })
  return failureOf({ "config.mjs": config }, command, /FAIL .*? > (.*)/)
}

/** The first breach of a chaos run. The workers inherit the hook that plants the fault, which runs before any other. */
export const chaosBreach = (fault: Fault, args: string, seed: number): string | undefined => {
  const { path, source } = plant(fault)
  const files = {
    "register.mjs": `import { register } from "node:module"\nregister("./hook.mjs", import.meta.url)`,
    "hook.mjs": `export const load = async (url, context, next) => {
      const loaded = await next(url, context)
      return url === ${JSON.stringify(pathToFileURL(path).href)} ? { ...loaded, source: ${JSON.stringify(source)} } : loaded
    }`,
  }
  const main = ["--conditions=seawall-source", "--import", "tsx", "tools/acceptance/src/chaos/main.ts"]
  const command = (folder: string) => ({
    args: [...main, ...args.split(" "), "--seed", `${seed}`],
    options: `--import ${pathToFileURL(join(folder, "register.mjs")).href}`,
  })
  return failureOf(files, command, /BROKEN: (.*)/)
}
