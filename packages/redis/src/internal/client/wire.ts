import type { Socket } from "node:net"
import Parser from "redis-parser"
import { type Command, frameOf } from "./command.ts"

/** What a wire reports, other than answers. */
export interface WireListener {
  /** What a command is rejected with for an error reply. */
  readonly refusal: (reply: string) => Error
  /** The server has said something that answers no command or cannot be read. */
  readonly broken: (error: unknown) => void
  /** Set for a connection that subscribes. */
  readonly onMessage?: ((channel: string, message: string) => void) | undefined
}

/** Writes commands to a socket, and matches the answers to them in order. */
export class Wire {
  oldest: Command | undefined = undefined
  waiting = 0
  private newest: Command | undefined = undefined
  /** The frames of this tick, while they are held back. */
  private held: string | undefined = undefined
  private readonly socket: Socket
  private readonly parser: Parser
  private readonly broken: WireListener["broken"]

  constructor(socket: Socket, { refusal, broken, onMessage }: WireListener) {
    this.socket = socket
    this.parser = new Parser({
      returnReply: (reply) => {
        if (onMessage !== undefined && reply?.[0] === "message") return onMessage(reply[1], reply[2])
        return this.oldest === undefined ? broken(new SyntaxError()) : this.answer(reply)
      },
      returnError: ({ message }) => {
        // A server that turns a client away says why without being asked.
        if (this.oldest === undefined) return broken(refusal(message))
        const isForeign = this.oldest.replies !== undefined && message.startsWith("WRONGTYPE")
        if (!isForeign) this.oldest.reject(refusal(message))
        return this.answer(null)
      },
      returnFatalError: broken,
    })
    this.broken = broken
  }

  receive(chunk: Buffer): void {
    try {
      if (!this.socket.destroyed) this.parser.execute(chunk)
    } catch (error) {
      this.broken(error)
    }
  }

  send(command: Command): void {
    const frame = frameOf(command.request)
    command.bytes = frame.length
    if (this.newest === undefined) this.lead(command)
    else this.newest.next = command
    this.newest = command
    this.waiting++
    if (this.held !== undefined && typeof frame === "string") return void (this.held += frame)
    this.release()
    this.socket.write(frame, "latin1")
  }

  /** Holds writes back until the end of this tick, so that many small commands share one system call. */
  cork(): void {
    if (this.held !== undefined) return
    this.held = ""
    process.nextTick(() => this.release())
  }

  /** The commands that await their answers, oldest first. */
  all(): Array<Command> {
    const commands: Array<Command> = []
    for (let command = this.oldest; command !== undefined; command = command.next) commands.push(command)
    return commands
  }

  /** Fails every command that waits. */
  abandon(error: Error): void {
    while (this.oldest !== undefined) this.shift().reject(error)
  }

  private answer(reply: unknown): void {
    const { replies, request } = this.oldest!
    if (replies === undefined || replies.push(reply) === request.args.length)
      this.shift().resolve((replies ?? reply) as never)
  }

  private release(): void {
    if (this.held && !this.socket.destroyed) this.socket.write(this.held, "latin1")
    this.held = undefined
  }

  private lead(command: Command | undefined): void {
    this.oldest = command
    this.parser.setReturnBuffers(command?.request.binary === true)
  }

  private shift(): Command {
    const command = this.oldest!
    this.lead(command.next)
    // One that has reached the old generation would otherwise keep all later ones alive.
    command.next = undefined
    if (--this.waiting === 0) this.newest = undefined
    return command
  }
}
