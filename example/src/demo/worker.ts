/**
 * A node in a process of its own. `nodes.ts` starts it.
 *
 * @module
 */
import * as NodeSocket from "@effect/platform-node/NodeSocket"
import * as NodeWorkerRunner from "@effect/platform-node/NodeWorkerRunner"
import { Config, Effect, Layer } from "effect"
import { RpcClient, RpcSerialization, RpcServer } from "effect/rpc"
import { explain, runCommand } from "../cli.ts"
import * as Naive from "./naive.ts"
import * as Node from "./node.ts"
import { NodeRpcs, SourceRpcs } from "./protocol.ts"
import * as Redis from "./redis.ts"

const failed = Effect.mapError(explain("A node cannot reach the database"))

const handlers = NodeRpcs.toLayer(
  Effect.flatMap(RpcClient.make(SourceRpcs, { disableTracing: true }), (client) =>
    Node.make({
      find: (id) => failed(client.find(id)),
      page: (page) => failed(client.page(page)),
      allIds: () => failed(client.allIds()),
      setPrice: (change) => failed(client.setPrice(change)),
    }),
  ),
)

const worker = Effect.gen(function* () {
  const url = yield* Config.Redacted("REDIS_URL")
  const prefix = yield* Config.String("DEMO_PREFIX")
  const port = yield* Config.Port("DEMO_SOURCE_PORT")
  const toSource = RpcClient.layerProtocolSocket({ pingTimeout: "1 minute" }).pipe(
    Layer.provide([RpcSerialization.layerNdjson, NodeSocket.layerNet({ host: "127.0.0.1", port, noDelay: true })]),
  )
  const stores = Layer.merge(Redis.layerStore({ url, prefix }), Naive.layerRedis(yield* Redis.connect(url), prefix))
  // The protocol interrupts the fiber that made it once the demo has gone. In a Layer that would not be this one.
  const protocol = yield* Effect.provide(RpcServer.makeProtocolWorkerRunner, NodeWorkerRunner.layer)
  return yield* Effect.provide(RpcServer.make(NodeRpcs, { disableTracing: true }), [
    Layer.provide(handlers, [toSource, stores]),
    Layer.succeed(RpcServer.Protocol, protocol),
  ])
})

runCommand("demo node", Effect.scoped(worker))
