/**
 * Installs the packages from a clean clone by each of the README's routes, with the README's own commands, and runs the
 * start page's example and the `seawall` command there. It also lints the tarballs, compiles every sample of the manual
 * against them with each supported TypeScript, and runs the example bundled.
 */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { startRedis } from "@seawall/servers"
import { Effect } from "effect"
import { checkCommand } from "./checkCommand.ts"
import { checkPromise, promiseProbe } from "./checkPromise.ts"
import { cleanClone, install, type Route, routes, run } from "./install.ts"
import { allSnippets, fileNameOf, published, read, root, snippetsOf } from "./snippets.ts"

const { version } = JSON.parse(read("package.json")) as { version: string }

const lintTarballs = async (clone: string) => {
  for (const name of published) {
    const tarball = join(clone, `seawall-${name}-${version}.tgz`)
    const here = join(root, "tools/distribution")
    await run(here, ["node_modules/.bin/publint", "run", "--strict", tarball])
    await run(here, ["node_modules/.bin/attw", "--profile", "esm-only", tarball])
    console.log(`ok  @seawall/${name} passes publint and are-the-types-wrong`)
  }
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
import { MemoryStore } from "@seawall/core"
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
  const tracked = Postgres.layer({ name: "probe", tables: ["items"] })
  const explained = yield* Effect.provide(Postgres.explain("TABLE items"), tracked)
  if (explained !== "public.items: every row") throw new Error(explained)
  return yield* Effect.timeout(Deferred.await(id), "30 seconds")
})
const id = await Effect.runPromise(heard.pipe(Effect.scoped, Effect.provide([PgliteClient.layer(), MemoryStore.layer()])))
if (id !== 7) throw new Error("the watcher gave another row")
`

const example = snippetsOf("docs/start/effect.md").find(({ output }) => output !== undefined)!
const compilerOptions = { strict: true, module: "nodenext", target: "es2022", types: ["node"], skipLibCheck: true }

const expectExample = async (folder: string, file: string, redisUrl: string, how: string) => {
  const output = await run(folder, ["node", file], { REDIS_URL: redisUrl })
  if (output !== example.output) throw new Error(`The start page's example, ${how}, printed:\n${output}`)
  console.log(`ok  the start page's example compiles and runs, ${how}`)
}

const tryRoute = async (folder: string, route: Route, redisUrl: string) => {
  const adapt = (code: string) =>
    route.subpaths ? code.replace(/"@seawall\/(redis|testkit|postgres|promise)"/g, '"@seawall/core/$1"') : code
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }))
  writeFileSync(join(folder, "example.ts"), adapt(example.code))
  writeFileSync(join(folder, "testkit.ts"), adapt(testkitProbe))
  writeFileSync(join(folder, "postgres.ts"), adapt(postgresProbe))
  writeFileSync(join(folder, "promise.ts"), adapt(promiseProbe))
  await run(folder, ["node_modules/.bin/tsc"])
  await run(folder, ["node", "promise.js"])
  await run(folder, ["node", "testkit.js"])
  await run(folder, ["node", "postgres.js"])
  console.log(`ok  a watcher hears a change on PGlite, installed ${route.name}`)
  await expectExample(folder, "example.js", redisUrl, `installed ${route.name}`)
}

/** In a folder where the packages are installed. */
const tryManual = async (folder: string, redisUrl: string) => {
  const { dependencies } = JSON.parse(read("tools/distribution/package.json")) as {
    dependencies: Record<string, string>
  }
  const libraries = ["pg", "@types/pg", "drizzle-orm", "kysely", "zod"].map((name) => `${name}@${dependencies[name]}`)
  await run(folder, ["npm", "install", "--no-audit", "typescript-5@npm:typescript@5.9", "esbuild@0.28", ...libraries])
  await checkPromise(folder, compilerOptions)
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
    await run(folder, [...tsc, "-p", samples])
    console.log(
      `ok  ${snippets.length} samples compile under plain strict, with TypeScript ${(await run(folder, [...tsc, "-v"])).trim()}`,
    )
  }

  const [, bundle] = /^(esbuild main\.js .*?)^```/ms.exec(read("docs/start/effect.md"))!
  await run(folder, ["sh", "-c", `node_modules/.bin/${bundle!.replace("main.js", "example.js")}`])
  await expectExample(folder, "bundle.js", redisUrl, "bundled as the manual says")
}

const onNewRedis = (check: (url: string) => Promise<void>) =>
  Effect.runPromise(Effect.scoped(Effect.flatMap(startRedis(), ({ url }) => Effect.promise(() => check(url)))))

const folder = mkdtempSync(join(tmpdir(), "seawall-packages-"))
try {
  const clone = await cleanClone(join(folder, "seawall"))
  const appOf = (route: Route) => join(folder, `app${routes.indexOf(route)}`)
  const installs = routes.map((route) => install(route, clone, appOf(route)))
  const tried = routes.map((route, index) =>
    installs[index]!.then(() => onNewRedis((url) => tryRoute(appOf(route), route, url))),
  )
  // Every check is awaited, so that none still writes to the folder when it is removed.
  const results = await Promise.allSettled([
    ...tried,
    installs[0]!.then(() => lintTarballs(clone)),
    tried[0]!.then(() => onNewRedis((url) => tryManual(appOf(routes[0]!), url))),
  ])
  const failures = new Set(results.flatMap((result) => (result.status === "rejected" ? [result.reason] : [])))
  if (failures.size > 0) throw new AggregateError(failures, "An install route failed")
  for (const route of routes) await checkCommand(appOf(route), route.subpaths ? "@seawall/core/redis" : undefined)
} finally {
  rmSync(folder, { recursive: true, force: true })
}
