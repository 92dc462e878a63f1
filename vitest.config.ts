import { availableParallelism } from "node:os"
import { defineConfig } from "vitest/config"
import { BaseSequencer, type TestSpecification } from "vitest/node"

const all = "{packages/*,example,tools/*}/test/**"
/** Tests that start no server and wait for no real time. */
const quick = ["packages/{core,testkit}/test/**/*.test.ts", `${all}/*.quick.test.ts`]
/** Tests that assert a latency, and so have the machine to themselves. */
const timed = `${all}/*.timed.test.ts`
/** Long runs of the simulator. They need no server, but minutes of CPU. */
const sweeps = `${all}/*.sweep.test.ts`
/** Runs of the chaos and benchmark commands. */
const long = `${all}/*.long.test.ts`

const cores = availableParallelism()
/** The tests on real servers mostly wait, so more of them run than there are cores. */
const sideBySide = cores + 4
const globalSetup = "tools/servers/src/ensureServers.ts"

/** The quick tests start last, and so use the CPU while the last of the others wait. */
class QuickLast extends BaseSequencer {
  override async sort(files: Array<TestSpecification>) {
    const isQuick = ({ project }: TestSpecification) => Number(project.name === "quick")
    return (await super.sort(files)).sort((a, b) => isQuick(a) - isQuick(b))
  }
}

export default defineConfig({
  // Workspace packages resolve to their source, so tests need no build.
  ssr: { resolve: { conditions: ["seawall-source", "node"] } },
  test: {
    testTimeout: 120_000,
    hookTimeout: 120_000,
    sequence: { sequencer: QuickLast },
    projects: [
      {
        extends: true,
        test: {
          name: "quick",
          include: quick,
          exclude: [sweeps],
          maxWorkers: sideBySide,
          // Importing Effect anew for each file would take a fifth of their time.
          isolate: false,
          typecheck: { enabled: true, include: [`${all}/*.test-d.ts`], tsconfig: "tsconfig.type-tests.json" },
        },
      },
      {
        extends: true,
        test: {
          name: "servers",
          include: [`${all}/*.test.ts`],
          exclude: [...quick, timed, sweeps, long],
          globalSetup,
          maxWorkers: sideBySide,
          // Optimising PGlite's WebAssembly takes more CPU than a test file's queries do.
          execArgv: ["--liftoff-only"],
        },
      },
      {
        extends: true,
        test: { name: "timed", include: [timed], globalSetup, maxWorkers: 1, sequence: { groupOrder: 1 } },
      },
      {
        extends: true,
        test: {
          name: "long",
          include: [sweeps, long],
          globalSetup,
          maxWorkers: cores,
          testTimeout: 300_000,
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
})
