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
  node([`--max-old-space-size=${heapMb}`, "--expose-gc", bundled(fixture("programs")), program], url)

// The local tier holds 64 MiB of text at most, and the memory store 128 MiB.
onEachStore(
  "after more values than they hold have passed through the store and a local tier, the heap has only their bounds",
  function* (store) {
    const [passed, heap] = (yield* outputOf("largeValues", store.server?.url, 512)).split(",").map(Number)
    expect(passed).toBe(store.server ? 120e6 : 250e6)
    expect(heap / 2 ** 20).toBeLessThan(store.server ? 64 + 25 : 64 + 128 + 25)
  },
  180_000,
)

onEachStore(
  "a cold getMany and a writeMany of 130,000 keys run in a heap of 256 MB",
  function* (store) {
    expect(yield* outputOf("manyKeys", store.server?.url)).toBe("130000")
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
