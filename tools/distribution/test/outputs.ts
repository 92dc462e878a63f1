import { execFile } from "node:child_process"
import { mkdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { bundle, startRedis } from "@seawall/servers"
import { Effect } from "effect"
import { expect, it, onTestFinished } from "vitest"
import { fileNameOf, root } from "../src/snippets.ts"

/** Whether a sample makes hundreds of simulated runs. */
export const simulates = ({ code }) => /Laws\.check/.test(code)

/** A test for each of these samples that shows what it prints. */
export const expectOutputs = (snippets) =>
  it.each(snippets.filter(({ output }) => output !== undefined))(
    "$file:$line prints what it shows",
    async (snippet) => {
      const folder = join(root, "tools/distribution/.snippets", `run-${fileNameOf(snippet)}`)
      const [source, program] = [join(folder, "main.ts"), join(folder, "main.mjs")]
      mkdirSync(folder, { recursive: true })
      onTestFinished(() => rmSync(folder, { recursive: true }))
      writeFileSync(source, snippet.code)
      bundle(source, program)
      const printed = Effect.flatMap(startRedis(), ({ url }) =>
        Effect.promise(() =>
          promisify(execFile)("node", ["--liftoff-only", program], {
            cwd: root,
            env: { ...process.env, REDIS_URL: url },
          }),
        ),
      )
      expect((await Effect.runPromise(Effect.scoped(printed))).stdout).toBe(snippet.output)
    },
  )
