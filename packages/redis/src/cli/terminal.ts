import * as Effect from "effect/Effect"
import { printable } from "./format.ts"

/** Where the command writes. */
export interface Streams {
  readonly stdout: { readonly write: (text: string) => unknown }
  readonly stderr: { readonly write: (text: string) => unknown; readonly isTTY?: boolean | undefined }
}

/** All output but the help passes through here, so no stored text reaches a terminal unescaped. */
export interface Terminal {
  /** Writes a result to stdout: `data` as one line of JSON, or else the plain lines. */
  readonly result: (data: object, plain: () => ReadonlyArray<string>) => void
  /** Writes a line to stderr. */
  readonly note: (line: string) => void
  /** Shows `status` on stderr for as long as the work goes on, unless it is quick. */
  readonly during: <A, E, R>(status: () => string, work: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
}

const QUICK_MS = 1_000
const REDRAW_MS = 250
const NEW_LINE_MS = 5_000
const ERASE_LINE = "\r\u001b[K"

/** With `json`, progress goes only to a screen, so that a script that merges both streams does not meet it. */
export const makeTerminal = ({ stdout, stderr }: Streams, json: boolean): Terminal => {
  let drawn = false
  const erase = () => {
    if (drawn) stderr.write(ERASE_LINE)
    drawn = false
  }
  const note = (line: string) => {
    erase()
    stderr.write(`${printable(line)}\n`)
  }
  const draw = (line: string) => {
    if (!stderr.isTTY) return note(line)
    stderr.write(ERASE_LINE + printable(line))
    drawn = true
  }
  return {
    note,
    result: (data, plain) => {
      const lines = json ? [JSON.stringify(data)] : plain()
      if (lines.length > 0) stdout.write(`${lines.map(printable).join("\n")}\n`)
    },
    during: (status, work) =>
      Effect.suspend(() => {
        if (json && !stderr.isTTY) return work
        const began = performance.now()
        const tick = Effect.sync(() => draw(`${status()} (${Math.round((performance.now() - began) / 1000)} s)`))
        const ticks = Effect.forever(Effect.andThen(tick, Effect.sleep(stderr.isTTY ? REDRAW_MS : NEW_LINE_MS)))
        return Effect.ensuring(Effect.raceFirst(work, Effect.delay(ticks, QUICK_MS)), Effect.sync(erase))
      }),
  }
}
