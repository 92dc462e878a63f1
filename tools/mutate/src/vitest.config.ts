/**
 * How `runCheck` runs a test file. The mutant takes the place of its file as that is loaded, and each test's end is sent
 * to the parent process.
 *
 * @module
 */
import { readFileSync } from "node:fs"
import type { ViteUserConfig } from "vitest/config"
import type { TestCase } from "vitest/node"
import { SPARING_JIT } from "../../servers/src/jit.ts"
import type { Mutant } from "./Fault.ts"

/** A test that has run. */
export interface Ended {
  readonly title: string
  readonly failure: string | undefined
}

const { SEAWALL_MUTANT, SEAWALL_TEST } = process.env
const mutant = SEAWALL_MUTANT ? (JSON.parse(readFileSync(SEAWALL_MUTANT, "utf8")) as Mutant) : undefined

const textOf = (error: unknown): string => {
  if (typeof error !== "object" || error === null) return String(error ?? "")
  const { name, message, actual = "", cause } = error as Record<string, unknown>
  return `${name}: ${message}\n${actual}\n${textOf(cause)}`
}

const onTestCaseResult = (test: TestCase) => {
  const { state, errors } = test.result()
  const failure = state === "failed" ? errors.map(textOf).join("\n") : undefined
  if (state !== "skipped") process.send!({ title: test.name, failure } satisfies Ended)
}

const config: ViteUserConfig = {
  ssr: { resolve: { conditions: ["seawall-source", "node"] } },
  plugins: [{ name: "plant", enforce: "pre", load: (id) => (id === mutant?.path ? mutant.source : null) }],
  test: {
    include: [SEAWALL_TEST!],
    bail: 1,
    testTimeout: 0,
    hookTimeout: 0,
    execArgv: [...SPARING_JIT],
    reporters: ["dot", { onTestCaseResult }],
  },
}

export default config
