import { Effect, type Scope } from "effect"
import { once } from "node:events"
import { connect, createServer, type Socket } from "node:net"
import { freePort, HOST } from "./ports.ts"
import type { Address } from "./redis.ts"
import { makeWire } from "./wire.ts"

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
  /**
   * Holds back all that the present command connections send from now on. `heal` delivers it, even if its client has
   * left by then. New connections work.
   */
  readonly holdRequests: Effect.Effect<void>
  /** The same for the first connection that sends a text which matches, from that text on. */
  readonly holdFrom: (text: RegExp) => Effect.Effect<void>
  /** How many bytes `holdRequests` holds. */
  readonly held: Effect.Effect<number>
  /** Lets so many bits a second through in each direction, shared by all connections, which take turns. */
  readonly throttle: (bitsPerSecond: number) => Effect.Effect<void>
  /** Ends the delay, the throttle and the black hole for new connections, and waits until held requests have run. */
  readonly heal: Effect.Effect<void>
  /** Closes new connections at once, until `retarget`. */
  readonly refuse: Effect.Effect<void>
  /** Sends new connections to another server, as a managed endpoint does after a failover. */
  readonly retarget: (target: Pick<Address, "port">) => Effect.Effect<void>
  /** How many replies `delay` still holds back. */
  readonly delayed: Effect.Effect<number>
  /** How many connections clients hold open. */
  readonly connections: Effect.Effect<number>
}

interface Pair {
  readonly client: Socket
  readonly upstream: Socket
  held: Array<Buffer> | undefined
  subscriber: boolean
  dead: boolean
}

const SUBSCRIBE = /\r\n[ps]?subscribe\r\n/i

/** Starts a proxy on a free loopback port, until the scope closes. */
export const startProxy: (target: Pick<Address, "port">) => Effect.Effect<Proxy, never, Scope.Scope> =
  Effect.fnUntraced(function* (target: Pick<Address, "port">) {
    const pairs = new Set<Pair>()
    const holding = new Set<Pair>()
    const [up, down] = [makeWire(), makeWire()]
    let delayMs = 0
    let delayed = 0
    let refusing = false
    let awaited: RegExp | undefined
    let hole: Connections | undefined
    const among = (pair: Pair, which: Connections | undefined) =>
      which === "all" || (which === "subscribers" && pair.subscriber)

    const server = createServer({ noDelay: true }, (client) => {
      if (refusing) return void client.destroy()
      const upstream = connect({ host: HOST, port: target.port, noDelay: true })
      const pair: Pair = { client, upstream, held: undefined, subscriber: false, dead: hole === "all" }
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
        if (awaited?.test(chunk.toString("latin1"))) {
          awaited = undefined
          holding.add(pair)
          pair.held ??= []
        }
        if (!pair.dead && !pair.held?.push(chunk)) up.carry(upstream, chunk)
      })
      client.on("close", () => {
        pairs.delete(pair)
        if (pair.held === undefined) upstream.destroy()
      })
      upstream.on("data", (chunk) => inOrder(() => down.carry(client, chunk)))
      upstream.on("close", () => inOrder(() => client.end()))
      for (const socket of [client, upstream]) socket.on("error", () => {})
    })

    const cut = (which: Connections = "all") =>
      Effect.sync(() => {
        for (const pair of pairs) if (among(pair, which)) pair.client.destroy()
      })

    const throttle = (bitsPerSecond: number) =>
      Effect.sync(() => [up, down].forEach((wire) => wire.limit(bitsPerSecond)))

    const release = async (pair: Pair) => {
      const { client, upstream, held = [] } = pair
      holding.delete(pair)
      pair.held = undefined
      if (upstream.destroyed) return
      upstream.write(Buffer.concat(held))
      // Redis closes its side only after it has run what came before the end of ours.
      if (client.destroyed) await new Promise((resolve) => upstream.end().once("close", resolve))
    }

    const port = yield* freePort
    yield* Effect.acquireRelease(
      Effect.promise(() => once(server.listen(port, HOST), "listening")),
      () =>
        Effect.andThen(
          Effect.sync(() => {
            server.close()
            for (const { upstream } of holding) upstream.destroy()
          }),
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
      throttle,
      holdRequests: Effect.sync(() => {
        for (const pair of pairs) if (!pair.subscriber && holding.add(pair)) pair.held ??= []
      }),
      holdFrom: (text) => Effect.sync(() => void (awaited = text)),
      held: Effect.sync(() =>
        [...holding].flatMap(({ held = [] }) => held).reduce((sum, { length }) => sum + length, 0),
      ),
      heal: Effect.suspend(() => {
        hole = undefined
        awaited = undefined
        delayMs = 0
        return Effect.andThen(
          Effect.promise(() => Promise.all([...holding].map(release))),
          throttle(Infinity),
        )
      }),
      refuse: Effect.sync(() => void (refusing = true)),
      retarget: (next) =>
        Effect.sync(() => {
          target = next
          refusing = false
        }),
      delayed: Effect.sync(() => delayed),
      connections: Effect.sync(() => pairs.size),
    }
  })
