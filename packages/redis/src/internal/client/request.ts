/** One command. */
export interface Request {
  readonly name: string
  readonly args: ReadonlyArray<string | Buffer>
  /** Whether the reply's strings stay bytes. */
  readonly binary?: boolean | undefined
  /** Whether its caller would sooner go without than wait on a connection that has fallen behind. */
  readonly hurried?: boolean | undefined
  /** Whether it only makes changes, and so may go to a server whose entries are not yet to be believed. */
  readonly changes?: boolean | undefined
  /** Whether it uploads values for several callers, each of whom waits behind the others' all the while. */
  readonly pooled?: boolean | undefined
}

/** A command that awaits its answer. */
export interface Waiting {
  readonly request: Request
  /** By the clock of the connection's watchdog. */
  readonly sentAt: number
  readonly reject: (error: Error) => void
}

const unspoken = { toString: () => "?" }

/** An argument that ioredis sends as it is and traces as "?". It traces each argument of a script by `toString`. */
export const concealed = (text: string): Buffer => Object.assign(Buffer.from(text), unspoken)
