import { build } from "esbuild"
import { mkdtempSync, rmSync } from "node:fs"
import { createRequire } from "node:module"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"
import { Worker } from "node:worker_threads"
import { type Fault, type Mutant, plant } from "./Fault.ts"
import type { Catch, Search } from "./search.ts"
import type { Reply, Request } from "./worker.ts"

/** A round takes a fraction of a second, so one that takes this long is in an endless loop. */
const HUNG_MS = 60_000
/** A thread cannot unload a bundle, so it is replaced after this many. */
const BUNDLES_PER_WORKER = 25

const resolveHere = createRequire(import.meta.url).resolve

/** Runs the simulator on engines with faults in them. The checkout's files are never changed. */
export class Simulator {
  private readonly folder = mkdtempSync(join(tmpdir(), "seawall-mutate-"))
  private bundles = 0
  private sound: string | undefined
  private worker: Worker | undefined
  private served = 0

  /**
   * For each seed, the first of `count` scenarios that fails with the fault, leaving out the rounds that end by `skip`.
   * Throws if that one fails without the fault too.
   */
  async hunt(fault: Fault, seeds: ReadonlyArray<number>, count: number, skip = 0): Promise<Array<Catch | undefined>> {
    if (this.served++ >= BUNDLES_PER_WORKER) await this.retire()
    const faulty = await this.bundle("search.ts", plant(fault))
    const sound = (this.sound ??= await this.bundle("search.ts"))
    const strategy = /core\/src\/strategies\/(\w+)/.exec(fault.file)?.[1]
    const catches: Array<Catch | undefined> = []
    for (const seed of seeds) {
      const caught = await this.run(faulty, { seed, count, skip, strategy })
      const anyway = caught && (await this.run(sound, { seed, count: caught.after, skip: caught.after - 1 }))
      if (anyway)
        throw new Error(`Scenario ${anyway.after} of seed ${seed} fails with no fault planted: ${anyway.finding}`)
      catches.push(caught)
    }
    return catches
  }

  async close(): Promise<void> {
    await this.retire()
    rmSync(this.folder, { recursive: true, force: true })
  }

  private async bundle(entry: string, mutant?: Mutant): Promise<string> {
    const outfile = join(this.folder, `${this.bundles++}.mjs`)
    let planted = mutant === undefined
    await build({
      entryPoints: [fileURLToPath(new URL(entry, import.meta.url))],
      outfile,
      bundle: true,
      format: "esm",
      platform: "node",
      conditions: ["seawall-source"],
      logLevel: "silent",
      plugins: [
        {
          name: "plant",
          setup: ({ onResolve, onLoad }) => {
            onResolve({ filter: /^effect($|\/)/ }, ({ path }) => ({
              path: pathToFileURL(resolveHere(path)).href,
              external: true,
            }))
            onLoad({ filter: /\.ts$/ }, ({ path }) => {
              if (path !== mutant?.path) return undefined
              planted = true
              return { contents: mutant.source, loader: "ts" }
            })
          },
        },
      ],
    })
    if (!planted) throw new Error(`The simulator does not run ${mutant?.path}`)
    return outfile
  }

  private async retire(): Promise<void> {
    await this.worker?.terminate()
    this.worker = undefined
    this.served = 0
  }

  private async run(file: string, search: Search): Promise<Catch | undefined> {
    const options = { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: 1_024, maxYoungGenerationSizeMb: 96 } }
    const worker = (this.worker ??= new Worker(await this.bundle("worker.ts"), options))
    let passed = search.skip
    let timer: NodeJS.Timeout | undefined
    let broken = false
    const caught = await new Promise<Catch | undefined>((resolve) => {
      const fail = (by: string, finding: string) => {
        broken = true
        resolve({ after: passed + 1, by, finding })
      }
      timer = setTimeout(() => fail("a hang", "The engine is in an endless loop."), HUNG_MS)
      worker.on("error", (error) => fail("a defect", String(error)))
      worker.on("message", (reply: Reply) => {
        if (typeof reply !== "number") return resolve(reply.caught)
        passed = Math.max(passed, reply)
        timer?.refresh()
      })
      worker.postMessage({ ...search, url: pathToFileURL(file).href } satisfies Request)
    })
    clearTimeout(timer)
    worker.removeAllListeners("message").removeAllListeners("error")
    if (broken) await this.retire()
    return caught
  }
}
