/** One command. */
export interface Request {
  readonly name: string
  /** Only the last may be bytes. */
  readonly args: ReadonlyArray<string | Buffer>
  /**
   * Makes it one command for each of `args`, with these arguments after that one. The reply lists their replies, with
   * `null` for a key of the wrong type. Any other error fails them all.
   */
  readonly each?: ReadonlyArray<string> | undefined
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
  /** For a request with `each`, the replies so far. */
  readonly replies: Array<unknown> | undefined
  /** The one that was sent after it. */
  next: Command | undefined = undefined

  constructor(request: Request, sentAt: number, resolve: Command["resolve"], reject: Command["reject"]) {
    this.request = request
    this.replies = request.each && []
    this.sentAt = sentAt
    this.resolve = resolve
    this.reject = reject
  }
}

const CRLF = Buffer.from("\r\n")

const framed = ({ name, args, each }: Request, sizeOf: (arg: string) => number): string => {
  const bulk = (arg: string) => `$${sizeOf(arg)}\r\n${arg}\r\n`
  const opening = `*${(each === undefined ? args.length : each.length + 1) + 1}\r\n${bulk(name)}`
  let frame = ""
  if (each !== undefined) {
    const closing = each.map(bulk).join("")
    for (const arg of args) frame += opening + bulk(arg as string) + closing
    return frame
  }
  for (const arg of args) frame += typeof arg === "string" ? bulk(arg) : `$${arg.length}\r\n`
  return opening + frame
}

const lengthOf = (text: string) => text.length

/**
 * A command as Redis takes it, as a text only if that is all ASCII. Nearly all are, which one count of bytes shows, and so
 * need no count for each argument.
 */
export const frameOf = (request: Request): string | Buffer => {
  const last = request.args.at(-1)
  if (typeof last === "object") return Buffer.concat([Buffer.from(framed(request, Buffer.byteLength)), last, CRLF])
  const ascii = framed(request, lengthOf)
  return Buffer.byteLength(ascii) === ascii.length ? ascii : Buffer.from(framed(request, Buffer.byteLength))
}
