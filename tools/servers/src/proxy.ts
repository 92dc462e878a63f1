import { Effect, type Scope } from "effect"
import { once } from "node:events"
import { connect, createServer, type Socket } from "node:net"
import { freePort, HOST } from "./ports.ts"
import type { Address } from "./redis.ts"

/** All connections, or only those that have sent `SUBSCRIBE`. */
export type Connections = "all" | "subscribers"

/** A TCP proxy in front of one loopback server. */
export interface Proxy extends Address {
  readonly url: string
  /** Holds back every reply for this long, in order. Requests pass at once. */
  readonly delay: (ms: number) => Effect.Effect<void>
  /**
   * Drops all that these connections carry, and closes nothing. It strikes later connections too until `heal`, and a
   * connection that it struck stays dead for good.
   */
  readonly blackHole: (which?: Connections) => Effect.Effect<void>
  /** Closes these connections now. New ones work. */
  readonly cut: (which?: Connections) => Effect.Effect<void>
  /** Ends the delay, and the black hole for new connections. */
  readonly heal: Effect.Effect<void>
  /** Sends new connections to another server, as a managed endpoint does after a failover. */
  readonly retarget: (target: Pick<Address, "port">) => Effect.Effect<void>
  /** How many replies `delay` still holds back. */
  readonly delayed: Effect.Effect<number>
  /** How many connections clients hold open. */
  readonly connections: Effect.Effect<number>
}

interface Pair {
  readonly client: Socket
  subscriber: boolean
  dead: boolean
}

const SUBSCRIBE = /\r\n[ps]?subscribe\r\n/i

/** Starts a proxy on a free loopback port, until the scope closes. */
export const startProxy: (target: Pick<Address, "port">) => Effect.Effect<Proxy, never, Scope.Scope> =
  Effect.fnUntraced(function* (target: Pick<Address, "port">) {
    const pairs = new Set<Pair>()
    let delayMs = 0
    let delayed = 0
    let hole: Connections | undefined
    const among = (pair: Pair, which: Connections | undefined) =>
      which === "all" || (which === "subscribers" && pair.subscriber)

    const server = createServer({ noDelay: true }, (client) => {
      const upstream = connect({ host: HOST, port: target.port, noDelay: true })
      const pair: Pair = { client, subscriber: false, dead: hole === "all" }
      pairs.add(pair)
      let replies: Promise<unknown> = Promise.resolve()
      const inOrder = (deliver: () => void) => {
        const due = delayMs > 0 ? new Promise((resolve) => setTimeout(resolve, delayMs).unref()) : undefined
        replies = Promise.all([replies, due]).then(() => pair.dead || deliver())
        if (due === undefined) return
        delayed++
        void replies.then(() => delayed--)
      }
      client.on("data", (chunk) => {
        pair.subscriber ||= SUBSCRIBE.test(chunk.toString("latin1", 0, 512))
        pair.dead ||= among(pair, hole)
        if (!pair.dead) upstream.write(chunk)
      })
      client.on("close", () => {
        pairs.delete(pair)
        upstream.destroy()
      })
      upstream.on("data", (chunk) => inOrder(() => client.write(chunk)))
      upstream.on("close", () => inOrder(() => client.end()))
      for (const socket of [client, upstream]) socket.on("error", () => {})
    })

    const cut = (which: Connections = "all") =>
      Effect.sync(() => {
        for (const pair of pairs) if (among(pair, which)) pair.client.destroy()
      })

    const port = yield* freePort
    yield* Effect.acquireRelease(
      Effect.promise(() => once(server.listen(port, HOST), "listening")),
      () =>
        Effect.andThen(
          Effect.sync(() => server.close()),
          cut(),
        ),
    )

    return {
      host: HOST,
      port,
      url: `redis://${HOST}:${port}`,
      delay: (ms) => Effect.sync(() => void (delayMs = ms)),
      blackHole: (which = "all") =>
        Effect.sync(() => {
          hole = which
          for (const pair of pairs) pair.dead ||= among(pair, which)
        }),
      cut,
      heal: Effect.sync(() => {
        hole = undefined
        delayMs = 0
      }),
      retarget: (next) => Effect.sync(() => void (target = next)),
      delayed: Effect.sync(() => delayed),
      connections: Effect.sync(() => pairs.size),
    }
  })
