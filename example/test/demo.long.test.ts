import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { freePort, startPostgres, startRedis, until } from "@seawall/servers"
import { Effect, Exit, Scope } from "effect"
import { afterAll, describe, expect, onTestFinished, test } from "vitest"
import { run, scratchFolder, start } from "./command.ts"

const redisForTest = (options?: Parameters<typeof startRedis>[0]) => {
  const scope = Scope.makeUnsafe()
  onTestFinished(() => Effect.runPromise(Scope.close(scope, Exit.void)))
  return Effect.runPromise(Scope.provide(startRedis(options), scope))
}

const fileScope = Scope.makeUnsafe()
afterAll(() => Effect.runPromise(Scope.close(fileScope, Exit.void)))
const postgres = Effect.runSync(Effect.cached(Scope.provide(startPostgres, fileScope)))

/** A server spares a run the start of PGlite, which takes seconds. */
const databaseUrl = async () => (await Effect.runPromise(postgres)).url

/** Each table row's requests, queries and stale reads. */
const rows = (stdout: string) =>
  [...stdout.matchAll(/^ {2}(cache-aside|by table|Seawall) +([\d,]+) +([\d,]+) +([\d,]+)/gm)].map(
    ([, side, ...counts]) => [side, ...counts.map((count) => Number(count.replaceAll(",", "")))],
  )

const expectEveryScene = (stdout: string) => {
  expect(stdout.match(/^[A-Z][\w ]+(?= \()/gm)).toEqual([
    "Penetration",
    "Breakdown",
    "Avalanche",
    "Stale write",
    "Stale list",
    "Plain SQL",
    "Joined page",
  ])
  expect(rows(stdout)).toEqual([
    ["cache-aside", 2_000, 2_000, 0],
    ["Seawall", 2_000, 1, 0],
    ["cache-aside", 1_000, 1_000, 0],
    ["Seawall", 1_000, 1, 0],
    ["cache-aside", 6_800, 400, 0],
    ["Seawall", 6_800, 400, 0],
    ["cache-aside", 1_100, 100, 1_000],
    ["Seawall", 1_100, 200, 0],
    // Cache-aside does reload the 50 pages whose queries were not in the race.
    ["cache-aside", 1_100, 150, 500],
    ["Seawall", 1_100, 200, 0],
    ["cache-aside", 1_100, 100, 1_000],
    ["Seawall", 1_100, 200, 0],
    ["by table", 1_050, 550, 50],
    // 65 loads of two queries. On a busy machine a write may leave the process behind, and then gets go to the database.
    ["Seawall", 1_050, expect.toSatisfy((queries) => queries >= 130 && queries < 400), 0],
  ])
  expect(stdout.match(/Seawall .* caught up [\d,]+ ms after the UPDATE/g)).toHaveLength(2)
  const [naivePeak, seawallPeak] = [...stdout.matchAll(/peak (\d+)/g)].map(([, peak]) => Number(peak))
  expect(seawallPeak).toBeLessThan(naivePeak)
}

describe("the demo", { timeout: 180_000 }, () => {
  test("with redis-server on the PATH, it shows each hole closed across 4 processes", async () => {
    const { code, stdout } = await run("demo", [], {}, { fromSource: true })
    expect(stdout).toContain("a redis-server started for this run")
    expect(stdout).toContain("4 processes")
    expectEveryScene(stdout)
    expect(code).toBe(0)
  })

  test("without redis-server, it says that it is on the memory store and gets the same counts", async () => {
    const { code, stdout } = await run("demo", [], { PATH: scratchFolder(), REDIS_URL: " " })
    expect(stdout).toContain("the memory store")
    expectEveryScene(stdout)
    expect(code).toBe(0)
  })

  test("a trace costs one query a key, twice in a row, on a Redis whose other keys stay as they were", async () => {
    const redis = await redisForTest({ password: "p@ss word" })
    await redis.admin.mset("seawall-demo:naive:Trace:1", "theirs", "product:1", "theirs too")
    const folder = scratchFolder()
    // Each key comes three times running, so it reaches three processes at once.
    const keys = Array.from({ length: 300 }, (_, i) => `{sku} *'${Math.floor(i / 3)}é`)
    const lines = [...keys, ...keys]
    writeFileSync(join(folder, "clean.txt"), lines.join("\n"))
    writeFileSync(join(folder, "from windows.txt"), `\uFEFF${lines.map((key) => ` ${key}\t\r\n\r\n`).join("")}`)
    const env = { REDIS_URL: ` "${redis.url}" `, DATABASE_URL: await databaseUrl(), INIT_CWD: folder }

    for (const args of [
      ["--trace", "clean.txt"],
      ["--", "--trace=from windows.txt"],
    ]) {
      const { code, stdout, stderr } = await run("demo", args, env)
      // Key 66 is split over two waves, and its third request is a hit.
      expect(rows(stdout), stderr).toEqual([
        ["cache-aside", 600, 299, 0],
        ["Seawall", 600, 100, 0],
      ])
      expect(stdout + stderr).not.toMatch(/p(@|%40)ss/)
      expect(code).toBe(0)
      expect((await redis.admin.keys("*")).sort()).toEqual(["product:1", "seawall-demo:naive:Trace:1"])
    }
    expect(await redis.admin.mget("seawall-demo:naive:Trace:1", "product:1")).toEqual(["theirs", "theirs too"])
  })

  test("Ctrl-C with queries in flight is quiet, and leaves no process and no key", async () => {
    const redis = await redisForTest()
    const trace = join(scratchFolder(), "keys.txt")
    writeFileSync(trace, Array.from({ length: 30_000 }, (_, i) => i).join("\n"))
    const demo = start("demo", ["--trace", trace], { REDIS_URL: redis.url, DATABASE_URL: await databaseUrl() })
    await demo.printed(/Distinct keys/)
    await Effect.runPromise(until("the first keys", async () => (await redis.admin.dbsize()) >= 500, 90_000))
    demo.ctrlC()
    const { code, stdout, stderr } = await demo.ended
    expect(code).toBe(130)
    expect(stdout).toMatch(/one query for each\.\s*$/)
    expect(stderr.replace(/^.* requests\n/gm, "")).toBe("")
    expect(await redis.admin.keys("*")).toEqual([])
  })

  test("its nodes end by themselves when the demo is killed", async () => {
    const redis = await redisForTest()
    const demo = start("demo", [], { REDIS_URL: redis.url, DATABASE_URL: await databaseUrl() })
    await demo.printed(/Breakdown/)
    demo.kill()
    await demo.ended
    await Effect.runPromise(
      until("the nodes to disconnect", async () =>
        (await redis.admin.info("clients")).includes("connected_clients:1\r"),
      ),
    )
  })

  test("--help names the option and the variables", async () => {
    const { code, stdout } = await run("demo", ["--help"])
    expect(stdout).toMatch(/--trace FILE[^]*REDIS_URL[^]*DATABASE_URL/)
    expect(code).toBe(0)
  })
})

describe("a mistake is one line, with no password in it", () => {
  const expectRefusal = async (args: Array<string>, env: NodeJS.ProcessEnv, cause: RegExp) => {
    const { code, stdout, stderr } = await run("demo", args, env)
    expect(stderr).toMatch(/^demo: .+\n$/)
    expect(stderr).toMatch(cause)
    expect(stdout + stderr).not.toContain("hunter2")
    expect(code).toBe(1)
  }

  test("an unknown option", () => expectRefusal(["--tarce", "keys.txt"], {}, /--tarce.*--help/))

  test("a missing file", () =>
    expectRefusal(["--trace", "keys.txt"], { INIT_CWD: scratchFolder() }, /seawall-example-.*keys\.txt.*no such file/))

  test("a malformed REDIS_URL", () => expectRefusal([], { REDIS_URL: "redis://:hunter2@127.0.0.1:port" }, /REDIS_URL/))

  test("a Redis that is not there", async () => {
    const port = await Effect.runPromise(freePort)
    await expectRefusal([], { REDIS_URL: `redis://:hunter2@127.0.0.1:${port}` }, new RegExp(`REDIS_URL.*${port}`))
  })

  test("a wrong Redis password", async () => {
    const { port } = await redisForTest({ password: "another" })
    await expectRefusal([], { REDIS_URL: `redis://:hunter2@127.0.0.1:${port}` }, /password/)
  })

  test("a Postgres that is not there", async () => {
    const port = await Effect.runPromise(freePort)
    await expectRefusal([], { DATABASE_URL: `postgres://me:hunter2@127.0.0.1:${port}/shop` }, /DATABASE_URL.*REFUSED/)
  })

  test("a malformed DATABASE_URL", () =>
    expectRefusal([], { DATABASE_URL: "postgres://me:hunter2@127.0.0.1:port/shop" }, /DATABASE_URL/))
})
