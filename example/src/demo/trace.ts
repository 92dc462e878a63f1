/**
 * A file of keys, as a scene.
 *
 * @module
 */
import { createReadStream } from "node:fs"
import { buffer } from "node:stream/consumers"
import { Array, Effect } from "effect"
import { explain, UserError } from "../cli.ts"
import { formatCount } from "./report.ts"
import type { Scene } from "./stage.ts"

/** The largest file, in MiB. */
export const MAX_MIB = 16
const MAX_BYTES = MAX_MIB * 1024 * 1024
const WAVE = 200

/** The requests of a file. Each distinct key is a product, numbered from 1 in order of appearance. */
export interface Trace {
  readonly ids: ReadonlyArray<number>
  readonly products: number
}

/** One key a line. Blank lines, and the spaces round a key, do not count. */
export const parse = (text: string): Trace => {
  const idByKey = new Map<string, number>()
  const keys = text.split(/[\r\n]/).map((line) => line.trim())
  const ids = keys
    .filter((key) => key !== "")
    .map((key) => {
      if (!idByKey.has(key)) idByKey.set(key, idByKey.size + 1)
      return idByKey.get(key)!
    })
  return { ids, products: idByKey.size }
}

/** Reads a trace from a file or a pipe. */
export const read = Effect.fnUntraced(function* (path: string): Effect.fn.Return<Trace, UserError> {
  const refusal = (why: string) => new UserError({ message: `The trace ${path} ${why}` })
  const bytes = yield* Effect.tryPromise({
    try: (signal) => buffer(createReadStream(path, { end: MAX_BYTES, signal })),
    catch: explain(`Cannot read the trace ${path}`),
  })
  if (bytes.length > MAX_BYTES) return yield* refusal(`is over ${MAX_MIB} MiB. Replay a part of it.`)
  // A lenient decoder would turn different keys into the same one.
  const text = yield* Effect.try({
    try: () => new TextDecoder("utf-8", { fatal: true }).decode(bytes),
    catch: () => refusal("is not UTF-8 text. Save it as UTF-8."),
  })
  if (text.includes("\0")) return yield* refusal("holds NUL bytes, so it is not UTF-8 text. Save it as UTF-8.")
  const trace = parse(text)
  return trace.products === 0 ? yield* refusal("has no keys. Put one on each line.") : trace
})

/** Replays the trace in order, on a cold cache. */
export const toScene = ({ ids, products }: Trace): Scene => ({
  name: "Trace",
  story: [
    `Requests: ${formatCount(ids.length)}, sent ${WAVE} at a time to a cold cache. Distinct keys: ${formatCount(products)}.`,
    "Each key is a product, so no cache can do with less than one query for each.",
  ],
  strategies: ["withDistributedMutex"],
  requests: ids.length,
  play: (stage) => Effect.forEach(Array.chunksOf(ids, WAVE), stage.wave, { discard: true }),
})
