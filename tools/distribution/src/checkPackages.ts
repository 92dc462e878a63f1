/**
 * Packs the public packages, lints the tarballs, and installs them in an empty folder. There it compiles every sample
 * of the manual with each supported TypeScript, and runs the README's example against Redis, bundled too.
 * With `--git`, it also installs the last commit by its git URL, with pnpm and with npm.
 */
import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { parseArgs } from "node:util"
import { startRedis } from "@seawall/servers"
import { Effect } from "effect"
import { checkCommand } from "./checkCommand.ts"
import { allSnippets, fileNameOf, published, read, root, snippetsOf } from "./snippets.ts"

const { values: flags } = parseArgs({ options: { git: { type: "boolean" } } })
const { devDependencies } = JSON.parse(read("package.json")) as { devDependencies: Record<string, string> }
const tools = ["effect", "typescript", "@types/node"].map((name) => `${name}@${devDependencies[name]}`)
const drivers = ["@effect/sql-pg", "@effect/sql-pglite"].map((name) => `${name}@${devDependencies.effect}`)

// A user's shell has none of the settings that pnpm passes to this script.
const environment = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^p?npm_/.test(name)))

const run = (cwd: string, command: ReadonlyArray<string>, env?: Record<string, string>): string => {
  try {
    return execFileSync(command[0]!, command.slice(1), {
      cwd,
      env: { ...environment, ...env },
      stdio: "pipe",
    }).toString()
  } catch (error) {
    const { stdout, stderr } = error as { stdout?: Buffer; stderr?: Buffer }
    throw new Error(`${command.join(" ")} failed:\n${stdout}${stderr}`)
  }
}

const pnpm = ["npx", "-y", "pnpm@10"]

const pack = (folder: string): Array<string> =>
  published.map((name) => {
    const tarball = join(folder, `${name}.tgz`)
    const here = join(root, "tools/distribution")
    run(join(root, "packages", name), [...pnpm, "pack", "--out", tarball])
    run(here, ["node_modules/.bin/publint", "run", "--strict", tarball])
    run(here, ["node_modules/.bin/attw", "--profile", "esm-only", tarball])
    console.log(`ok  @seawall/${name} passes publint and are-the-types-wrong`)
    return tarball
  })

interface Route {
  readonly name: string
  readonly install: ReadonlyArray<string>
  readonly manifest?: object
  /** npm installs only a repository's root, which offers the other packages as subpaths of core. */
  readonly subpaths?: boolean
}

const testkitProbe = `
import { Laws } from "@seawall/testkit"
import { Effect } from "effect"
await Effect.runPromise(Laws.check({ pipeline: (base) => base, runs: 5, seed: 1 }))
const internal: string = "@seawall/core/dist/internal/build.js"
const refusal = await import(internal).then(() => "none", (error) => error.code)
if (refusal !== "ERR_PACKAGE_PATH_NOT_EXPORTED") throw new Error("internal modules are open")
`

const postgresProbe = `
import { PgliteClient } from "@effect/sql-pglite"
import { Postgres } from "@seawall/postgres"
import { Deferred, Effect, Schema } from "effect"
import { SqlClient } from "effect/sql"
const changes = Postgres.changes({ name: "probe", table: "items", columns: Schema.Struct({ id: Schema.Int }) })
const heard = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  const id = yield* Deferred.make<number>()
  yield* sql.unsafe("CREATE TABLE items (id int)")
  yield* Postgres.install(changes)
  yield* Postgres.watch(changes, { onRows: (rows) => Deferred.succeed(id, rows[0]!.id), onAll: Effect.void })
  yield* sql.unsafe("INSERT INTO items VALUES (7)")
  return yield* Effect.timeout(Deferred.await(id), "30 seconds")
})
const id = await Effect.runPromise(heard.pipe(Effect.scoped, Effect.provide(PgliteClient.layer())))
if (id !== 7) throw new Error("the watcher gave another row")
`

const example = snippetsOf("README.md").find(({ output }) => output !== undefined)!
const compilerOptions = { strict: true, module: "nodenext", target: "es2022", types: ["node"], skipLibCheck: true }

const expectExample = (folder: string, file: string, redisUrl: string, how: string) => {
  const output = run(folder, ["node", file], { REDIS_URL: redisUrl })
  if (output !== example.output) throw new Error(`The README's example, ${how}, printed:\n${output}`)
  console.log(`ok  the README's example compiles and runs, ${how}`)
}

const tryRoute = (folder: string, route: Route, redisUrl: string) => {
  const adapt = (code: string) =>
    route.subpaths ? code.replace(/"@seawall\/(redis|testkit|postgres)"/g, '"@seawall/core/$1"') : code
  mkdirSync(folder)
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module", ...route.manifest }))
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }))
  writeFileSync(join(folder, "example.ts"), adapt(example.code))
  writeFileSync(join(folder, "testkit.ts"), adapt(testkitProbe))
  writeFileSync(join(folder, "postgres.ts"), adapt(postgresProbe))
  run(folder, [...route.install, ...tools, ...drivers])
  run(folder, ["node_modules/.bin/tsc"])
  run(folder, ["node", "testkit.js"])
  run(folder, ["node", "postgres.js"])
  console.log(`ok  a watcher hears a change on PGlite, installed ${route.name}`)
  expectExample(folder, "example.js", redisUrl, `installed ${route.name}`)
}

/** In a folder where the packages are installed. */
const tryManual = (folder: string, redisUrl: string) => {
  run(folder, ["npm", "install", "typescript-5@npm:typescript@5.9", "esbuild@0.28"])
  const samples = join(folder, "samples")
  mkdirSync(samples)
  const snippets = allSnippets()
  for (const snippet of snippets) writeFileSync(join(samples, fileNameOf(snippet)), snippet.code)
  writeFileSync(
    join(samples, "tsconfig.json"),
    JSON.stringify({ compilerOptions: { ...compilerOptions, noEmit: true } }),
  )
  for (const compiler of ["typescript-5", "typescript"]) {
    const tsc = ["node", `node_modules/${compiler}/bin/tsc`]
    run(folder, [...tsc, "-p", samples])
    console.log(
      `ok  ${snippets.length} samples compile under plain strict, with TypeScript ${run(folder, [...tsc, "-v"]).trim()}`,
    )
  }

  const [, bundle] = /^(esbuild main\.js .*?)^```/ms.exec(read("docs/getting-started.md"))!
  run(folder, ["sh", "-c", `node_modules/.bin/${bundle!.replace("main.js", "example.js")}`])
  expectExample(folder, "bundle.js", redisUrl, "bundled as the manual says")
}

const gitRoutes = (): Array<Route> => {
  const repository = `git+${pathToFileURL(root).href.replace(/\/$/, "")}`
  const commit = run(root, ["git", "rev-parse", "HEAD"]).trim()
  const specifiers = published.map((name) => `${repository}#${commit}&path:packages/${name}`)
  const onlyBuiltDependencies = published.map((name, index) => `@seawall/${name}@${specifiers[index]}`)
  return [
    {
      name: "from git with pnpm",
      install: [...pnpm, "add", ...specifiers],
      manifest: { pnpm: { onlyBuiltDependencies } },
    },
    { name: "from git with npm", install: ["npm", "install", `@seawall/core@${repository}`], subpaths: true },
  ]
}

const folder = mkdtempSync(join(tmpdir(), "seawall-packages-"))
try {
  const tarballs: Route = { name: "from the tarballs", install: ["npm", "install", ...pack(folder)] }
  for (const [index, route] of [tarballs, ...(flags.git ? gitRoutes() : [])].entries()) {
    const app = join(folder, `app${index}`)
    const attempt = Effect.map(startRedis(), ({ url }) => {
      tryRoute(app, route, url)
      if (route === tarballs) tryManual(app, url)
    })
    await Effect.runPromise(Effect.scoped(attempt))
    await checkCommand(app, route.subpaths ? "@seawall/core/redis" : undefined)
  }
} finally {
  rmSync(folder, { recursive: true, force: true })
}
