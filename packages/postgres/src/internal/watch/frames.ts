/**
 * Places in the user's code, from stack traces.
 *
 * @module
 */

/** An error's stack without its message, which may quote a row. */
export const framesOf = ({ stack = "", message }: Error): string => {
  const start = stack.indexOf(message)
  return start < 0 ? "" : stack.slice(start + message.length)
}

const LIBRARY = /node_modules|\bnode:|<anonymous>\)?$/

/** The first frame that is in no library, as `at f (file:line:column)`. */
export const usersFrame = (frames: string): string | undefined =>
  Array.from(frames.matchAll(/^\s*(at .*)$/gm), ([, frame]) => frame!).find((frame) => !LIBRARY.test(frame))

/** The frame from which a running function was called. */
export const callerOf = (callee: (...args: never) => unknown): string => {
  const trace: { stack?: string } = {}
  Error.captureStackTrace(trace, callee)
  return /^\s*(at .*)$/m.exec(String(trace.stack))?.[1] ?? "at an unknown place"
}
