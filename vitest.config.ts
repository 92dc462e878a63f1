import { defineConfig } from "vitest/config"

export default defineConfig({
  // Workspace packages resolve to their source, so tests need no build.
  ssr: { resolve: { conditions: ["seawall-source", "node"] } },
  test: {
    include: ["{packages/*,example,tools/*}/test/**/*.test.ts"],
    globalSetup: "tools/servers/src/ensureRedis.ts",
    typecheck: {
      enabled: true,
      include: ["packages/*/test/**/*.test-d.ts"],
      tsconfig: "tsconfig.type-tests.json",
    },
    // Many files start servers and processes of their own, and would starve each other of CPU.
    fileParallelism: false,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
})
