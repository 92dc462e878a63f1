import { bundled } from "@seawall/servers"
import { Effect } from "effect"
import { execFileSync, fork } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

const fixture = (name) => bundled(new URL(`./fixtures/${name}.ts`, import.meta.url))

export const tempDir = Effect.acquireRelease(
  Effect.sync(() => mkdtempSync(join(tmpdir(), "seawall-test-"))),
  (dir) => Effect.sync(() => rmSync(dir, { recursive: true })),
)

/** The files of a self-signed certificate and its key. */
export const makeCertificate = (altName = "IP:127.0.0.1") =>
  Effect.map(tempDir, (dir) => {
    const [key, cert] = [join(dir, "key.pem"), join(dir, "cert.pem")]
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=localhost -addext"
    execFileSync("openssl", [...request.split(" "), `subjectAltName=${altName}`, "-keyout", key, "-out", cert], {
      stdio: "ignore",
    })
    return { key, cert }
  })

/** A file of rows for `fixtures/node.ts`. */
export const makeTable = (rows) =>
  Effect.map(tempDir, (dir) => {
    writeFileSync(join(dir, "rows.json"), JSON.stringify(rows))
    return join(dir, "rows.json")
  })

/** Starts `fixtures/shop.ts`, until the scope closes. */
export const startShop = (settings) => startNode(settings, fixture("shop"))

/** Starts `fixtures/node.ts`, until the scope closes. */
export const startNode = Effect.fnUntraced(function* (settings, main = fixture("node")) {
  const execArgv = ["--expose-gc"]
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
