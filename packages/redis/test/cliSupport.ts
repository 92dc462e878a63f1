import { CacheStore, Pipeline } from "@seawall/core"
import { bundled } from "@seawall/servers"
import { Effect, Schema } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { main } from "../src/cli/main.ts"
import { PATIENT } from "./support.ts"

/** Runs the command's main function. Its output grows in `out` and `err`, and the scope's end stops it. */
export const start = (argv, env = {}, { isTTY = false } = {}) =>
  Effect.acquireRelease(
    Effect.sync(() => {
      const stopping = new AbortController()
      const run = { out: "", err: "", stop: () => stopping.abort() }
      const stdout = { write: (text) => (run.out += text) }
      const stderr = { write: (text) => (run.err += text), isTTY }
      run.ended = main(["--timeout", PATIENT, ...argv], { env, stdout, stderr, stop: stopping.signal })
      return run
    }),
    (run) => Effect.promise(() => (run.stop(), run.ended)),
  )

/** Runs the command to its end. */
export const seawall = Effect.fnUntraced(function* (argv, env?, options?) {
  const run = yield* start(argv, env, options)
  const code = yield* Effect.promise(() => run.ended)
  return { code, out: run.out, err: run.err, json: argv.includes("--json") ? JSON.parse(run.out) : undefined }
}, Effect.scoped)

/** Starts the command as a process, with no variables but these. */
export const spawnSeawall = (argv, env = {}) =>
  Effect.acquireRelease(
    Effect.sync(() => {
      const file = bundled(new URL("../src/cli/process.ts", import.meta.url))
      const child = spawn(process.execPath, [file, ...argv], { env })
      const run = { child, out: "", err: "", ended: once(child, "close") }
      child.stdout.on("data", (chunk) => (run.out += chunk))
      child.stderr.on("data", (chunk) => (run.err += chunk))
      return run
    }),
    ({ child, ended }) => Effect.promise(() => (child.kill("SIGKILL"), ended)),
  )

/** A cache of strings on `store`, which counts its loads. */
export const cacheOn = Effect.fnUntraced(function* (store, name, { strategies = [], ...options } = {}) {
  const lookup = () => Effect.succeed("v1")
  const base = Pipeline.make({ name, value: Schema.String, ttl: "1 hour", lookup, ...options })
  const cache = yield* Effect.provideService(Pipeline.build(base.pipe(...strategies)), CacheStore, store)
  return { ...cache, loads: Effect.map(cache.stats, ({ loads }) => loads) }
})

/** The events that `follow --json` has printed, without their times. */
export const eventsOf = ({ out }) =>
  out
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line, (name, value) => (name === "at" ? undefined : value)))
