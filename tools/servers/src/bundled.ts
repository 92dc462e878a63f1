import { execFileSync } from "node:child_process"
import { renameSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import { fileURLToPath } from "node:url"
import { SPARING_JIT } from "./jit.ts"

const root = fileURLToPath(new URL("../../..", import.meta.url))

/** Writes a program and all that it imports to one `.mjs` file. Workspace packages resolve to their source. */
export const bundle = (main: string, outfile: string): void => {
  // Other test processes may be running the file, so it is replaced whole.
  const draft = `${outfile}.${process.pid}`
  execFileSync(process.execPath, [join(root, "tools/servers/src/bundler.mjs"), main, draft, ...SPARING_JIT])
  renameSync(draft, outfile)
}

/** A program with a fault of `pnpm mutate` in it is kept apart, where no other test will run it. */
const mutant = process.env.SEAWALL_MUTANT
const folder = mutant ? dirname(mutant) : join(root, "node_modules/.cache/programs")

const made = new Set<string>()

/** The path of a TypeScript program as one file for plain `node`, which starts in a tenth of the time that `tsx` takes. */
export const bundled = (program: URL): string => {
  const main = fileURLToPath(program)
  const outfile = join(folder, `${relative(root, main)}.mjs`)
  if (!made.has(main)) bundle(main, outfile)
  made.add(main)
  return outfile
}
