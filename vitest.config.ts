import { defineConfig } from "vitest/config"

const all = "{packages/*,example,tools/*}/test/**"
/** Tests that start no server and wait for no real time. */
const quick = ["packages/{core,testkit}/test/**/*.test.ts", `${all}/*.quick.test.ts`]
/** Long runs of the simulator. They need no server either, but minutes of CPU. */
const sweeps = `${all}/*.sweep.test.ts`

export default defineConfig({
  // Workspace packages resolve to their source, so tests need no build.
  ssr: { resolve: { conditions: ["seawall-source", "node"] } },
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: "100%",
    projects: [
      {
        extends: true,
        test: {
          name: "quick",
          include: quick,
          exclude: [sweeps],
          // Importing Effect anew for each file would take a fifth of their time.
          isolate: false,
          typecheck: { enabled: true, include: [`${all}/*.test-d.ts`], tsconfig: "tsconfig.type-tests.json" },
        },
      },
      { extends: true, test: { name: "sweeps", include: [sweeps], testTimeout: 300_000 } },
      {
        extends: true,
        test: {
          name: "servers",
          include: [`${all}/*.test.ts`],
          exclude: [...quick, sweeps],
          globalSetup: "tools/servers/src/ensureServers.ts",
          // These start servers and processes of their own, and would starve each other and the quick ones of CPU.
          fileParallelism: false,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
})
