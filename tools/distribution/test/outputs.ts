import { execFile, spawnSync } from "node:child_process"
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { bundle } from "@seawall/servers"
import { Effect } from "effect"
import { afterAll, expect, it } from "vitest"
import { serversFor } from "../src/servers.ts"
import { fileNameOf, root } from "../src/snippets.ts"

/** Whether a sample makes hundreds of simulated runs. */
export const simulates = ({ code }) => /Laws\.check/.test(code)

/** A new folder with a file for each sample, from which the packages can be imported. */
const writeOut = (snippets) => {
  const parent = join(root, "tools/distribution/.snippets")
  mkdirSync(parent, { recursive: true })
  const folder = mkdtempSync(join(parent, "samples-"))
  for (const snippet of snippets) writeFileSync(join(folder, fileNameOf(snippet)), snippet.code)
  return folder
}

/** What one run of the compiler says of these samples. */
export const compile = (snippets) => {
  const folder = writeOut(snippets)
  const compilerOptions = { noUnusedLocals: false, noUnusedParameters: false, erasableSyntaxOnly: false }
  const config = { extends: join(root, "tsconfig.json"), compilerOptions, include: ["*.ts"] }
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config))
  const { stdout, status } = spawnSync(join(root, "node_modules/.bin/tsc"), ["-p", folder], { encoding: "utf8" })
  rmSync(folder, { recursive: true })
  return { stdout, status }
}

/** One program that runs the sample which its argument names. Bundling costs more than most samples do. */
const bundleAll = (snippets) => {
  const folder = writeOut(snippets)
  const lines = snippets.map(fileNameOf).map((name) => `if (process.argv[2] === "${name}") await import("./${name}")\n`)
  writeFileSync(join(folder, "main.ts"), lines.join(""))
  bundle(join(folder, "main.ts"), join(folder, "main.mjs"))
  return folder
}

/** A test for each of these samples that shows what it prints. Each has a process and servers of its own. */
export const expectOutputs = (snippets) => {
  const shown = snippets.filter(({ output }) => output !== undefined)
  let folder: string | undefined
  afterAll(() => folder && rmSync(folder, { recursive: true }))
  it.each(shown)("$file:$line prints what it shows", async (snippet) => {
    const program = join((folder ??= bundleAll(shown)), "main.mjs")
    const printed = Effect.flatMap(serversFor(snippet), (urls) =>
      Effect.promise(() =>
        promisify(execFile)("node", ["--liftoff-only", program, fileNameOf(snippet)], {
          cwd: root,
          env: { ...process.env, ...urls },
        }),
      ),
    )
    expect((await Effect.runPromise(Effect.scoped(printed))).stdout).toBe(snippet.output)
  })
}
