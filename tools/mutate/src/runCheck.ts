import { fork } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { type Check, findingOf } from "./checks.ts"
import { type Mutant, root } from "./Fault.ts"
import type { Ended } from "./vitest.config.ts"

/** A fault that takes longer than this counts as missed. */
const FAULTY_MS = 120_000
/** A check that passes runs to its end, which takes longer. */
const CLEAN_MS = 600_000

/** How a check ended. One that has neither passed nor found anything is `Broken`. */
export type Outcome = { readonly _tag: "Passed" } | { readonly _tag: "Found" | "Broken"; readonly text: string }

/** Runs a check in a process of its own, up to its first failure. The programs that it bundles get the mutant too. */
export const runCheck = async (check: Check, mutant?: Mutant): Promise<Outcome> => {
  const folder = mkdtempSync(join(tmpdir(), "seawall-mutate-"))
  const planted = mutant && join(folder, "mutant.json")
  if (planted) writeFileSync(planted, JSON.stringify(mutant))
  const args = ["run", "--root", root, "--config", "tools/mutate/src/vitest.config.ts", "-t", check.title || "."]
  const child = fork(join(root, "node_modules/vitest/vitest.mjs"), args, {
    cwd: root,
    env: { ...process.env, NO_COLOR: "1", SEAWALL_TEST: check.file, SEAWALL_MUTANT: planted },
    execArgv: [],
    stdio: ["ignore", "ignore", "pipe", "ipc"],
    detached: true,
  })
  const ended: Array<Ended> = []
  let errors = ""
  child.on("message", (test: Ended) => ended.push(test))
  child.stderr!.on("data", (chunk) => (errors += chunk))
  // The whole group goes, as a check may have frozen its workers.
  const stop = () => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, "SIGKILL")
    rmSync(folder, { recursive: true, force: true })
  }
  const limitMs = mutant ? FAULTY_MS : CLEAN_MS
  const timer = setTimeout(stop, limitMs)
  process.once("exit", stop)
  const [status] = await once(child, "close")
  clearTimeout(timer)
  process.off("exit", stop)
  stop()

  const failed = ended.find(({ failure }) => failure !== undefined)
  const finding = failed && findingOf(check, failed.title, failed.failure!)
  if (finding !== undefined) return { _tag: "Found", text: finding }
  if (status === 0 && ended.length > 0) return { _tag: "Passed" }
  const why = status === null ? `no end within ${limitMs / 1_000} s` : status === 0 ? "no such test" : errors
  return {
    _tag: "Broken",
    text: (failed?.failure ?? why)
      .replace(/[\s⎯]+/g, " ")
      .trim()
      .slice(0, 300),
  }
}
