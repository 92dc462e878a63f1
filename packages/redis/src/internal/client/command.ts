import { Command } from "ioredis"

/** One command. */
export interface Request {
  readonly name: string
  readonly args: ReadonlyArray<string | Buffer>
  /** Whether the reply's strings stay bytes. */
  readonly binary?: boolean | undefined
  /** Whether its caller would sooner go without than wait on a connection that has fallen behind. */
  readonly hurried?: boolean | undefined
  /** Whether it uploads values for several callers, each of whom waits behind the others' all the while. */
  readonly pooled?: boolean | undefined
}

/** A command's frame, if it is all ASCII. That takes one count of bytes, where ioredis makes one for each argument. */
const asciiFrame = (name: string, args: ReadonlyArray<string>): string | undefined => {
  let frame = `*${args.length + 1}\r\n$${name.length}\r\n${name}\r\n`
  for (const arg of args) frame += `$${arg.length}\r\n${arg}\r\n`
  return Buffer.byteLength(frame) === frame.length ? frame : undefined
}

/** Skips ioredis's flattening and converting of each argument, and notes its size. */
export class SizedCommand extends Command {
  bytes = 0
  /** By the clock of the connection's watchdog. */
  readonly sentAt: number
  readonly hurried: boolean
  readonly pooled: boolean
  private readonly textual: boolean

  constructor({ name, args, binary, hurried, pooled }: Request, sentAt: number) {
    const hasBytes = typeof args.at(-1) === "object"
    super(name, hasBytes ? [...args] : [], { replyEncoding: binary ? null : "utf8" })
    this.sentAt = sentAt
    this.hurried = hurried === true
    this.pooled = pooled === true
    this.textual = !hasBytes
    if (!hasBytes) this.args = args as Array<string>
  }

  override toWritable(socket: object): string | Buffer {
    const frame = (this.textual && asciiFrame(this.name, this.args as Array<string>)) || super.toWritable(socket)
    this.bytes = frame.length
    return frame
  }
}
