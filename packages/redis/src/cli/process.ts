/**
 * The `seawall` command as a process. Loading this module runs it.
 *
 * @module
 */
import { main } from "./main.ts"
import { EXIT } from "./Problem.ts"

const readerGone = new AbortController()
process.stdout.on("error", ({ code }: NodeJS.ErrnoException) => {
  if (code === "EPIPE") return readerGone.abort()
  process.stderr.write(`seawall: its output could not be written (${code}).\n`)
  process.exit(EXIT.failed)
})
process.stderr.on("error", () => {})

process.exitCode = await main(process.argv.slice(2), {
  env: process.env,
  stdout: process.stdout,
  stderr: process.stderr,
  stop: readerGone.signal,
})
