import { availableParallelism } from "node:os"
import { defineConfig, type TestUserConfig } from "vitest/config"
import { BaseSequencer, type TestSpecification } from "vitest/node"

const all = "{packages/*,example,tools/*}/test/**"
/** Tests that start no server and wait for no real time. */
const quick = ["packages/{core,testkit}/test/**/*.test.ts", `${all}/*.quick.test.ts`]
/** Tests that assert a latency, and so have a core each. */
const timed = `${all}/*.timed.test.ts`
/** Long runs of the simulator, and of seeded or exhaustive races. They take minutes of CPU. */
const sweeps = `${all}/*.sweep.test.ts`
/** Runs of the chaos and benchmark commands, and of programs that fill a heap. */
const long = `${all}/*.long.test.ts`

const cores = availableParallelism()
const globalSetup = "tools/servers/src/ensureServers.ts"

const project = (test: TestUserConfig) => ({
  // Workspace packages resolve to their source, so tests need no build.
  ssr: { resolve: { conditions: ["seawall-source", "node"] } },
  test: { testTimeout: 120_000, hookTimeout: 120_000, ...test },
})

/** The quick tests start last, and so use the CPU while the last of the others wait. */
class QuickLast extends BaseSequencer {
  override async sort(files: Array<TestSpecification>) {
    const isQuick = ({ project }: TestSpecification) => Number(project.name === "quick")
    return (await super.sort(files)).sort((a, b) => isQuick(a) - isQuick(b))
  }
}

export default defineConfig({
  test: {
    // The tests on real servers mostly wait, so more of them run at once than there are cores.
    maxWorkers: cores + 4,
    sequence: { sequencer: QuickLast },
    projects: [
      project({
        name: "quick",
        include: quick,
        exclude: [sweeps],
        // Importing Effect anew for each file would take a fifth of their time.
        isolate: false,
        typecheck: { enabled: true, include: [`${all}/*.test-d.ts`], tsconfig: "tsconfig.type-tests.json" },
      }),
      project({
        name: "servers",
        include: [`${all}/*.test.ts`],
        exclude: [...quick, timed, sweeps, long],
        globalSetup,
        // Optimising PGlite's WebAssembly takes more CPU than a test file's queries do.
        execArgv: ["--liftoff-only"],
      }),
      project({ name: "timed", include: [timed], globalSetup, maxWorkers: cores, sequence: { groupOrder: 1 } }),
      project({
        name: "long",
        include: [sweeps, long],
        globalSetup,
        maxWorkers: cores + 1,
        sequence: { groupOrder: 2 },
        testTimeout: 300_000,
      }),
    ],
  },
})
