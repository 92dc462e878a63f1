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
    return (await promisify(execFile)(process.execPath, args, options)).stdout.trim()
  })

const outputOf = (program: string, url?: string, heapMb = 256) =>
  node([`--max-old-space-size=${heapMb}`, bundled(fixture("programs")), program], url)

onEachStore(
  "400 MB of values pass through a local tier in a heap of 350 MB",
  function* (store) {
    expect(yield* outputOf("largeValues", store.server?.url, 350)).toBe("400000000")
  },
  180_000,
)

onEachStore(
  "a cold getMany of 150,000 keys runs in a heap of 256 MB",
  function* (store) {
    expect(yield* outputOf("manyKeys", store.server?.url)).toBe("150000")
  },
  180_000,
)

onEachStore(
  "50,000 keys warm in batches under a bulkhead of 10, in a heap of 256 MB",
  function* (store) {
    const [last, calls, refused] = (yield* outputOf("warmInBatches", store.server?.url)).split(",")
    expect([last, refused]).toEqual(["row 49999", "0"])
    expect(Number(calls)).toBeLessThan(250)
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
