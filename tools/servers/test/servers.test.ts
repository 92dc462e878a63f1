import { Effect } from "effect"
import { spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { connect } from "node:net"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { expect, onTestFinished, test } from "vitest"
import { startRedis, until } from "../src/index.ts"

const node = (file, code) => [
  "--import",
  "tsx",
  "--input-type=module",
  "--eval",
  `import * as subject from ${JSON.stringify(new URL(`../src/${file}`, import.meta.url).href)}\n${code}`,
]

const refuses = (port) =>
  new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(!socket.destroy())).on("error", () => resolve(true))
  })

test("a frozen server and its files are gone after kill -9 of the process that started it", async () => {
  const code = `
    import { Effect } from "effect"
    Effect.runFork(Effect.scoped(Effect.gen(function* () {
      const redis = yield* subject.startRedis()
      const [, dir] = yield* Effect.promise(() => redis.admin.config("GET", "dir"))
      yield* redis.freeze
      console.log(JSON.stringify({ port: redis.port, dir }))
      yield* Effect.never
    })))`
  const parent = spawn(process.execPath, node("index.ts", code))
  onTestFinished(() => void parent.kill("SIGKILL"))
  const { port, dir } = JSON.parse(await once(parent.stdout, "data"))
  expect([await refuses(port), existsSync(dir)]).toEqual([false, true])

  parent.kill("SIGKILL")
  await Effect.runPromise(until("the clean-up", async () => (await refuses(port)) && !existsSync(dir)))
})

test("a server that cannot start dies with Redis's own words", async () => {
  await expect(Effect.runPromise(Effect.scoped(startRedis({ args: ["--no-such", "1"] })))).rejects.toThrow(
    /Bad directive/,
  )
})

/** Runs the set-up with nothing on the PATH but these shell scripts. */
const ensureServers = (programs) => {
  const bin = mkdtempSync(join(tmpdir(), "seawall-test-"))
  onTestFinished(() => rmSync(bin, { recursive: true }))
  for (const [name, body] of Object.entries(programs)) {
    writeFileSync(join(bin, name), `#!/bin/sh\n${body}`, { mode: 0o755 })
  }
  const env = { ...process.env, PATH: bin }
  return { bin, ...spawnSync(process.execPath, node("ensureServers.ts", "subject.setup()"), { env, encoding: "utf8" }) }
}

test("a missing Redis is installed where that needs no prompt", () => {
  const { bin, status } = ensureServers({
    postgres: "",
    initdb: "",
    sudo: 'shift; "$@"',
    "apt-get": `echo "$@" >> "$PATH/log"
      if [ "$1" = install ]; then
        printf '#!/bin/sh\\necho v=7.0.15' > "$PATH/redis-server"; /bin/chmod +x "$PATH/redis-server"
      fi`,
  })
  expect(status).toBe(0)
  expect(readFileSync(join(bin, "log"), "utf8")).toBe("update\ninstall -y redis-server\n")
})

test("otherwise the set-up fails with the command to run", () => {
  const { status, stderr } = ensureServers({ sudo: "exit 1", "apt-get": "exit 1" })
  expect(status).toBe(1)
  expect(stderr).toMatch(/Run: (sudo )?apt-get update && (sudo )?apt-get install -y redis-server/)
})

test("a Redis before 7 is refused", () => {
  expect(ensureServers({ "redis-server": "echo Redis server v=6.2.14" }).stderr).toMatch(/Redis 7 or later.* is 6.2.14/)
})
