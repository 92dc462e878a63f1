import { Effect, type Scope } from "effect"
import { createHash } from "node:crypto"
import { once } from "node:events"
import { connect, createServer, type Socket } from "node:net"
import { freePort, HOST } from "./ports.ts"
import type { Address } from "./redis.ts"

/** What a managed service does otherwise than Redis, by its manual. */
export interface VendorRules {
  /** The error with which it answers a command, or `undefined` to let it through. The name is in upper case. */
  readonly refuse?: ((name: string, args: ReadonlyArray<string>) => string | undefined) | undefined
  /** A Lua expression whose value it gives in place of running a command. */
  readonly answer?: ((name: string) => string | undefined) | undefined
  /** Lua that runs before each script, and may change `redis`, which is a copy of the real library. */
  readonly prelude?: string | undefined
}

/** A proxy that applies a vendor's rules. */
export interface VendorProxy extends Address {
  readonly url: string
  /** How many commands it has refused. */
  readonly refused: () => number
}

/** The keys of a script's call, or `undefined` for any other command. */
export const scriptKeys = (name: string, args: ReadonlyArray<string>): ReadonlyArray<string> | undefined =>
  name === "EVAL" || name === "EVALSHA" ? args.slice(2, 2 + Number(args[1])) : undefined

// Bytes are kept as Latin-1 text throughout, so that lengths agree.
const frame = (words: ReadonlyArray<string>) =>
  `*${words.length}\r\n${words.map((word) => `$${word.length}\r\n${word}\r\n`).join("")}`

/** The first command in `text`, if all of it is there, and where it ends. */
const parse = (text: string): { readonly words: Array<string>; readonly end: number } | undefined => {
  let at = 0
  const number = () => {
    const end = text.indexOf("\r\n", at)
    const value = end < 0 ? Number.NaN : Number(text.slice(at + 1, end))
    at = end + 2
    return value
  }
  const words: Array<string> = []
  for (let left = number(); left !== 0; left--) {
    const length = Number.isNaN(left) ? left : number()
    if (!(at + length + 2 <= text.length)) return undefined
    words.push(text.slice(at, at + length))
    at += length + 2
  }
  return { words, end: at }
}

const sha = (source: string) => createHash("sha1").update(source, "latin1").digest("hex")

const COPY = `local real, redis = redis, {}
for name, member in pairs(real) do redis[name] = member end`

/** Starts the proxy on a free loopback port, until the scope closes. */
export const startVendorProxy: (
  target: Pick<Address, "port">,
  rules: VendorRules,
) => Effect.Effect<VendorProxy, never, Scope.Scope> = Effect.fnUntraced(function* (
  target,
  { refuse, answer, prelude },
) {
  const clients = new Set<Socket>()
  const shas = new Map<string, string>()
  let refused = 0

  const withPrelude = (source: string) => {
    const changed =
      prelude === undefined ? source : source.replace(/^(#!.*\n)?/, (line) => `${line}${COPY}\n${prelude}\n`)
    shas.set(sha(source), sha(changed))
    return changed
  }

  const rewrite = ([command, ...args]: Array<string>): Array<string> => {
    const name = command!.toUpperCase()
    const error = refuse?.(name, args)
    if (error !== undefined) {
      refused++
      // Redis gives the refusal itself, which keeps it in order among the other replies.
      return ["EVAL", "return redis.error_reply(ARGV[1])", "0", error]
    }
    if (answer?.(name) !== undefined) return ["EVAL", `return ${answer(name)}`, "0"]
    if (name === "EVAL") return [name, ...args.with(0, withPrelude(args[0]!))]
    if (name === "EVALSHA") return [name, ...args.with(0, shas.get(args[0]!) ?? args[0]!)]
    return name === "SCRIPT" && args.length === 2 ? [name, args[0]!, withPrelude(args[1]!)] : [name, ...args]
  }

  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: HOST, port: target.port, noDelay: true })
    let text = ""
    clients.add(client)
    client.on("data", (chunk) => {
      text += chunk.toString("latin1")
      for (let command = parse(text); command !== undefined; command = parse(text)) {
        text = text.slice(command.end)
        upstream.write(frame(rewrite(command.words)), "latin1")
      }
    })
    upstream.pipe(client)
    client.on("close", () => clients.delete(client) && upstream.destroy())
    for (const socket of [client, upstream]) socket.on("error", () => client.destroy())
  })

  const port = yield* freePort
  yield* Effect.acquireRelease(
    Effect.promise(() => once(server.listen(port, HOST), "listening")),
    () =>
      Effect.sync(() => {
        server.close()
        for (const client of clients) client.destroy()
      }),
  )
  return { host: HOST, port, url: `redis://${HOST}:${port}`, refused: () => refused }
})
