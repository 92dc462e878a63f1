/**
 * Checks of the installed `@seawall/promise`, as a program with no word of Effect meets it.
 *
 * @module
 */
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { run } from "./install.ts"
import { serversFor } from "./servers.ts"
import { allSnippets, fileNameOf } from "./snippets.ts"

/** Fails if a cache loads the Postgres package, or if `installSql` cannot. */
export const promiseProbe: string = `
import { Session } from "node:inspector"
import { createSeawall, installSql } from "@seawall/promise"
const seawall = createSeawall({ store: "memory" })
if ((await seawall.cache({ name: "double", version: 1, ttl: "1m", load: (n: number) => 2 * n }).get(2)) !== 4) throw new Error("wrong value")
await seawall.close()
const scripts: Array<string> = []
const session = new Session()
session.connect()
session.on("Debugger.scriptParsed", ({ params }) => scripts.push(params.url))
session.post("Debugger.enable")
const hasPostgres = () => scripts.some((url) => /postgres.dist|libpg-query/.test(url))
if (hasPostgres()) throw new Error("the Postgres package was loaded")
await installSql({ name: "probe", tables: ["items"] })
if (!hasPostgres()) throw new Error("the Postgres package was not seen to load")
`

/** A CommonJS program has no top-level await, so all but its imports goes in a function. */
const asCommonJs = (code: string) => {
  const [imports] = /^(import .*\n)*/.exec(code)!
  return `${imports}void (async () => {\n${code.slice(imports.length)}})()\n`
}

const expectNoEffectTypes = async (app: string, folder: string) => {
  const dist = join(app, "node_modules/@seawall/promise/dist")
  const declarations = readdirSync(dist, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".d.ts"))
  const naming = declarations.filter((file) =>
    /Effect|"effect|@seawall\/core/.test(readFileSync(join(dist, file), "utf8")),
  )
  const compiled = await run(app, ["node_modules/.bin/tsc", "-p", folder, "--listFiles"])
  const reached = compiled.split("\n").filter((file) => /node_modules\/(effect|@seawall\/core)\//.test(file))
  if (declarations.length === 0 || naming.length + reached.length > 0) {
    throw new Error(`The declarations of @seawall/promise lead to Effect: ${[...naming, ...reached].join(", ")}`)
  }
}

/** Compiles the manual's samples for plain Node, and runs each that shows its output, by `import` and by `require`. */
export const checkPromise = async (app: string, compilerOptions: object): Promise<void> => {
  const samples = allSnippets().filter(
    ({ code, output }) => output !== undefined && code.includes('"@seawall/promise"'),
  )
  const folder = join(app, "plain")
  mkdirSync(folder)
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }))
  for (const sample of samples) {
    if (/effect/i.test(sample.code)) throw new Error(`${sample.file}:${sample.line} has a word of Effect`)
    writeFileSync(join(folder, fileNameOf(sample)), sample.code)
    writeFileSync(join(folder, fileNameOf(sample).replace(/ts$/, "cts")), asCommonJs(sample.code))
  }
  await expectNoEffectTypes(app, folder)
  for (const sample of samples) {
    for (const extension of ["js", "cjs"]) {
      const program = fileNameOf(sample).replace(/ts$/, extension)
      const printing = Effect.flatMap(serversFor(sample), (urls) =>
        Effect.promise(() => run(folder, ["node", program], urls)),
      )
      const printed = await Effect.runPromise(Effect.scoped(printing))
      if (printed !== sample.output) throw new Error(`${program} printed:\n${printed}`)
    }
  }
  console.log(
    `ok  ${samples.length} samples for plain Node reach no Effect type, run by import and by require, and end by themselves`,
  )
}
