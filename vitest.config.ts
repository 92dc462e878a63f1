import { availableParallelism } from "node:os"
import { defineConfig, type TestUserConfig } from "vitest/config"
import { BaseSequencer, type TestSpecification } from "vitest/node"
import { SPARING_JIT } from "./tools/servers/src/jit.ts"

const all = "{packages/*,example,tools/*}/test/**"
/** Tests that start no server and wait for no real time. */
const quick = ["packages/{core,testkit}/test/**/*.test.ts", `${all}/*.quick.test.ts`]
/** Tests that assert a latency, and so have a core each. */
const timed = `${all}/*.timed.test.ts`
/** Tests that keep a core busy, and must keep ahead of a timer. They would slow a timed test beside them. */
const busy = `${all}/*.busy.test.ts`
/** Long runs of the simulator, and of seeded or exhaustive races. They take minutes of CPU. */
const sweeps = `${all}/*.sweep.test.ts`
/** Runs of the chaos, demo and benchmark commands, and of programs that fill a heap. */
const long = `${all}/*.long.test.ts`

const cores = availableParallelism()
const globalSetup = "tools/servers/src/ensureServers.ts"
const sharingProcesses = { isolate: false, setupFiles: "tools/servers/src/freshModules.ts" }
const thrifty = [...SPARING_JIT, "--min-semi-space-size=16"]

const project = (test: TestUserConfig) => ({
  // Workspace packages resolve to their source, so tests need no build.
  ssr: { resolve: { conditions: ["seawall-source", "node"] } },
  test: { testTimeout: 120_000, hookTimeout: 120_000, ...test },
})

/** Files that only compute start last, and so use the CPU while the last of the others wait. The testkit's are the longest. */
class WaitersFirst extends BaseSequencer {
  override async sort(files: Array<TestSpecification>) {
    const turnOf = ({ project, moduleId }: TestSpecification) => {
      const simulates = moduleId.endsWith(".sweep.test.ts") && !/packages\/(postgres|redis)\//.test(moduleId)
      if (project.name !== "quick" && !simulates) return 0
      return moduleId.includes("packages/testkit/") ? 1 : 2
    }
    return (await super.sort(files)).sort((a, b) => turnOf(a) - turnOf(b))
  }
}

export default defineConfig({
  test: {
    // The tests on real servers mostly wait, so more of them run at once than there are cores.
    maxWorkers: cores + 4,
    sequence: { sequencer: WaitersFirst },
    projects: [
      project({
        name: "quick",
        include: quick,
        exclude: [sweeps],
        // Importing Effect anew for each file would take a fifth of their time.
        isolate: false,
        execArgv: thrifty,
        typecheck: { enabled: true, include: [`${all}/*.test-d.ts`], tsconfig: "tsconfig.type-tests.json" },
      }),
      project({
        name: "servers",
        include: [`${all}/*.test.ts`],
        exclude: [...quick, timed, busy, sweeps, long],
        globalSetup,
        ...sharingProcesses,
        // Optimising PGlite's WebAssembly takes more CPU than a test file's queries do.
        execArgv: [...thrifty, "--liftoff-only"],
      }),
      ...Object.entries({ timed, busy }).map(([name, files], index) =>
        project({ name, include: [files], globalSetup, maxWorkers: cores, sequence: { groupOrder: 1 + index } }),
      ),
      project({
        name: "long",
        include: [sweeps, long],
        globalSetup,
        maxWorkers: cores + 1,
        execArgv: thrifty,
        sequence: { groupOrder: 3 },
        testTimeout: 300_000,
      }),
    ],
  },
})
