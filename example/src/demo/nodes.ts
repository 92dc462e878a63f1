/**
 * Starting the demo's nodes: as processes that share a Redis, or in this process on the memory store.
 *
 * @module
 */
import { fork } from "node:child_process"
import * as NodeSocketServer from "@effect/platform-node/NodeSocketServer"
import * as NodeWorker from "@effect/platform-node/NodeWorker"
import type { CacheStore } from "@seawall/core"
import { bundled } from "@seawall/servers"
import { Context, Effect, Layer, Redacted, References, type Scope } from "effect"
import { RpcClient, RpcSerialization, RpcServer } from "effect/rpc"
import { SocketServer } from "effect/socket"
import { explain } from "../cli.ts"
import * as Naive from "./naive.ts"
import * as LocalNode from "./node.ts"
import { type Node, NodeRpcs, type Source, SourceRpcs } from "./protocol.ts"
import type { Place } from "./redis.ts"

/** How many nodes share the traffic. */
export const COUNT = 4

/** Nodes in this process, on the current store. */
export const inProcess = (source: Source): Effect.Effect<ReadonlyArray<Node>, never, CacheStore | Scope.Scope> =>
  Effect.provide(Effect.replicateEffect(LocalNode.make(source), COUNT), Naive.layerMemory)

/** Serves `source` on loopback, and gives the port. */
const serve = Effect.fnUntraced(function* (source: Source) {
  const services = yield* RpcServer.layer(SourceRpcs, { disableTracing: true }).pipe(
    Layer.provide([SourceRpcs.toLayer(source), RpcServer.layerProtocolSocketServer]),
    Layer.provide(RpcSerialization.layerNdjson),
    Layer.provideMerge(NodeSocketServer.layer({ host: "127.0.0.1", port: 0, noDelay: true })),
    Layer.build,
    // A node that is stopped in the middle of a query resets its connection, which the server would log as an error.
    Effect.provideService(References.MinimumLogLevel, "None"),
  )
  const { address } = Context.get(services, SocketServer.SocketServer)
  return "port" in address ? address.port : yield* Effect.die("a TCP server has a port")
})

const failed = Effect.mapError(explain("A node's process failed"))

const spawn = Effect.fnUntraced(function* (env: NodeJS.ProcessEnv) {
  // Detached, so that Ctrl-C reaches only the demo, which stops its nodes before it deletes their keys. A node also
  // ends by itself when the demo's process is gone.
  const child = () => fork(bundled(new URL("./worker.ts", import.meta.url)), { env, execArgv: [], detached: true })
  const protocol = yield* Layer.build(
    Layer.provide(RpcClient.layerProtocolWorker({ size: 1, concurrency: 1_000 }), NodeWorker.layer(child)),
  )
  const client = yield* Effect.provide(RpcClient.make(NodeRpcs, { disableTracing: true }), protocol)
  const node: Node = {
    open: (setup) => failed(client.open(setup)),
    begin: (ids) => failed(client.begin(ids)),
    finish: () => failed(client.finish()),
    setPrice: (change) => failed(client.setPrice(change)),
  }
  return node
})

/** Nodes in processes of their own, which end with the scope. */
export const inProcesses = Effect.fnUntraced(function* (
  source: Source,
  { url, prefix }: Place,
): Effect.fn.Return<ReadonlyArray<Node>, Error, Scope.Scope> {
  const port = yield* serve(source)
  const env = { ...process.env, REDIS_URL: Redacted.value(url), DEMO_PREFIX: prefix, DEMO_SOURCE_PORT: `${port}` }
  return yield* Effect.replicateEffect(spawn(env), COUNT, { concurrency: "unbounded" })
})
