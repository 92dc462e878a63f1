import { Effect } from "effect"
import { execFileSync, fork } from "node:child_process"
import { once } from "node:events"
import { copyFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"

const LAST_RELEASE = "ff5b30f"
const here = (path) => fileURLToPath(new URL(path, import.meta.url))

export const tempDir = Effect.acquireRelease(
  Effect.sync(() => mkdtempSync(join(tmpdir(), "seawall-test-"))),
  (dir) => Effect.sync(() => rmSync(dir, { recursive: true })),
)

/** A file of rows for `fixtures/node.ts`. */
export const makeTable = (rows) =>
  Effect.map(tempDir, (dir) => {
    writeFileSync(join(dir, "rows.json"), JSON.stringify(rows))
    return join(dir, "rows.json")
  })

/** Takes the last release's source from git, and gives a copy of `fixtures/node.ts` that imports it. */
export const lastRelease = Effect.map(tempDir, (dir) => {
  const archive = join(dir, "release.tar")
  try {
    const paths = ["core", "redis"].flatMap((name) => [`packages/${name}/src`, `packages/${name}/package.json`])
    execFileSync("git", ["archive", "-o", archive, LAST_RELEASE, ...paths], { cwd: here("../../.."), stdio: "pipe" })
  } catch (cause) {
    throw new Error(`This test needs commit ${LAST_RELEASE}. In a shallow clone, run: git fetch --unshallow`, { cause })
  }
  execFileSync("tar", ["-xf", archive], { cwd: dir })
  mkdirSync(join(dir, "node_modules/@seawall"), { recursive: true })
  const link = (name, target) => symlinkSync(realpathSync(target), join(dir, "node_modules", name))
  for (const name of ["core", "redis"]) link(`@seawall/${name}`, join(dir, "packages", name))
  for (const name of ["ioredis", "cluster-key-slot"]) link(name, here(`../node_modules/${name}`))
  link("effect", here("../../../node_modules/effect"))
  copyFileSync(here("./fixtures/serve.mts"), join(dir, "serve.mts"))
  copyFileSync(here("./fixtures/node.ts"), join(dir, "node.mts"))
  return join(dir, "node.mts")
})

/** Starts `fixtures/shop.ts`, until the scope closes. */
export const startShop = (settings) => startNode(settings, here("./fixtures/shop.ts"))

/** Starts `fixtures/node.ts`, until the scope closes. */
export const startNode = Effect.fnUntraced(function* (settings, main = here("./fixtures/node.ts")) {
  const execArgv = ["--expose-gc", "--conditions=seawall-source", "--import", "tsx"]
  const child = fork(main, [JSON.stringify(settings)], { execArgv, stdio: ["ignore", "pipe", "inherit", "ipc"] })
  const exited = once(child, "exit")
  const signal = (name) => Effect.sync(() => void child.kill(name))
  yield* Effect.addFinalizer(() =>
    Effect.andThen(
      signal("SIGKILL"),
      Effect.promise(() => exited),
    ),
  )
  let log = ""
  child.stdout.on("data", (chunk) => (log += chunk))
  yield* Effect.promise(() => Promise.race([once(child, "message"), exited.then(() => Promise.reject(new Error(log)))]))

  const pending = new Map()
  child.on("message", ({ id, value, error }) =>
    pending.get(id)(error ? Effect.die(new Error(error)) : Effect.succeed(value)),
  )
  const call = (name, ...args) =>
    Effect.callback((resume) => {
      pending.set(pending.size, resume)
      child.send({ id: pending.size - 1, name, args })
    })
  return { call, log: () => log, kill: signal("SIGKILL"), freeze: signal("SIGSTOP"), thaw: signal("SIGCONT") }
})
