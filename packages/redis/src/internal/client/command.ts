/** One command. */
export interface Request {
  readonly name: string
  /** Only the last may be bytes. */
  readonly args: ReadonlyArray<string | Buffer>
  /** Whether the reply's strings stay bytes. */
  readonly binary?: boolean | undefined
  /** Whether its caller would sooner go without than wait on a connection that has fallen behind. */
  readonly hurried?: boolean | undefined
  /** Whether it uploads values for several callers, each of whom waits behind the others' all the while. */
  readonly pooled?: boolean | undefined
}

/** A command that awaits its answer. */
export class Command {
  readonly request: Request
  /** By the clock of the connection's watchdog. */
  readonly sentAt: number
  readonly resolve: (reply: never) => void
  readonly reject: (error: Error) => void
  bytes = 0
  /** The one that was sent after it. */
  next: Command | undefined = undefined

  constructor(request: Request, sentAt: number, resolve: Command["resolve"], reject: Command["reject"]) {
    this.request = request
    this.sentAt = sentAt
    this.resolve = resolve
    this.reject = reject
  }
}

const opening = (name: string, count: number) => `*${count + 1}\r\n$${name.length}\r\n${name}\r\n`

/** A command as Redis takes it. Nearly all are ASCII, which one count of bytes shows, and need no count for each argument. */
export const frameOf = ({ name, args }: Request): string | Buffer => {
  const last = args[args.length - 1]
  let frame = opening(name, args.length)
  if (typeof last !== "object") {
    let ascii = frame
    for (const arg of args as ReadonlyArray<string>) ascii += `$${arg.length}\r\n${arg}\r\n`
    if (Buffer.byteLength(ascii) === ascii.length) return ascii
  }
  for (const arg of args) frame += `$${Buffer.byteLength(arg)}\r\n${typeof arg === "string" ? `${arg}\r\n` : ""}`
  return typeof last === "object" ? Buffer.concat([Buffer.from(frame), last, Buffer.from("\r\n")]) : frame
}
