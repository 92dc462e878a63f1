import { execFile } from "node:child_process"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { bundled } from "@seawall/servers"
import { Effect } from "effect"
import { expect } from "vitest"
import { scenario } from "../support/scenario.ts"
import { onEachStore } from "../support/stores.ts"

const fixture = (name: string) => new URL(`../fixtures/${name}.ts`, import.meta.url)

const node = (args: Array<string>, url = "") =>
  Effect.promise(async (signal) => {
    const options = { env: { ...process.env, REDIS_URL: url }, signal }
    return (await promisify(execFile)(process.execPath, ["--max-old-space-size=512", ...args], options)).stdout.trim()
  })

const outputOf = (program: string, url?: string) => node([bundled(fixture("programs")), program], url)

onEachStore(
  "600 MB of values pass through a local tier in a heap of 512 MB",
  function* (store) {
    expect(yield* outputOf("largeValues", store.server?.url)).toBe("600000000")
  },
  180_000,
)

onEachStore(
  "a cold getMany of 300,000 keys runs in a heap of 512 MB",
  function* (store) {
    expect(yield* outputOf("manyKeys", store.server?.url)).toBe("300000")
  },
  180_000,
)

onEachStore(
  "100,000 keys warm in batches under a bulkhead of 10, in a heap of 512 MB",
  function* (store) {
    const [last, calls, refused] = (yield* outputOf("warmInBatches", store.server?.url)).split(",")
    expect([last, refused]).toEqual(["row 99999", "0"])
    expect(Number(calls)).toBeLessThan(500)
  },
  180_000,
)

scenario("a script that never closes its memory stores exits when its work is done", function* () {
  expect(yield* outputOf("neverCloses")).toBe("1,1")
})

scenario("a lookup sees nothing of the request in which Seawall was first imported", function* () {
  const file = fileURLToPath(fixture("importedInRequest"))
  expect(yield* node(["--conditions=seawall-source", "--import", "tsx", file])).toBe("undefined")
})
