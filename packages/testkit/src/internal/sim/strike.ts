import { Options, Store } from "@seawall/core"
import type { FaultStep } from "../../Scenario.ts"
import { REPLAY_MS } from "../laws/bounds.ts"
import { KEYS, logOf } from "./moves/parts.ts"
import type { Node } from "./node.ts"
import type { Server } from "./server.ts"
import type { World } from "./world.ts"

export const nodeNamed = <N>(nodes: ReadonlyMap<string, N>, name: string): N =>
  nodes.get(name) ?? Options.refuse("A step's node", `one of ${[...nodes.keys()].join(", ")}`, name)

/** Lets a fault strike. `idOf` gives the text under which the store keeps a step's key. */
export const strike = <Step>(
  world: World,
  server: Server,
  nodes: ReadonlyMap<string, Node<Step>>,
  step: FaultStep,
  idOf: (key: string) => string = (key) => key,
): void => {
  const { now } = world.loop
  const named = (name: string) => nodeNamed(nodes, name)
  const instant = (fault: Parameters<World["fault"]>[0]) => {
    const open = world.fault(fault)
    open.ended = open.began
  }
  const trouble = ({ wire, life }: Node<Step>, millis: number) => {
    wire.troubledUntil = Math.max(wire.troubledUntil, now + millis)
    life?.connection.trouble.disturb()
  }
  const cut = (node: Node<Step>, millis: number) => {
    node.wire.cutUntil = Math.max(node.wire.cutUntil, now + millis)
    trouble(node, millis)
  }

  switch (step.do) {
    case "crash":
    case "stop":
    case "pause":
      return named(step.node)[step.do](step.ms)
    case "partition":
      return cut(named(step.node), step.ms)
    case "outage":
      return nodes.forEach((node) => cut(node, step.ms))
    case "feedLoss": {
      const { wire } = named(step.node)
      wire.silentUntil = Math.max(wire.silentUntil, now + step.ms)
      return void world.fault({ kind: "feedLoss", node: step.node, ended: now + step.ms + 0.5 })
    }
    case "loseRequest":
    case "loseReply":
    case "delayRequest":
      named(step.node).wire.mishap = { fate: step.do, on: step.on, skip: step.skip, ms: "ms" in step ? step.ms : 0 }
      return
    case "slowRequests":
    case "slowReplies":
      return void named(step.node).wire.slow.push({ ...step, until: now + step.ms })
    case "refuse": {
      const { node, on, key, ms } = step
      const ids = key === undefined ? undefined : [idOf(key), Store.tagKey(key), `${logOf(key)}`]
      named(node).wire.refusals.push({ on, ids, until: now + ms })
      // Nothing tells the node that it is over, so it finds out by its next replay.
      return trouble(named(node), ms + REPLAY_MS)
    }
    case "disconnect":
      return named(step.node).life?.connection.drop()
    case "failover":
    case "restart": {
      // Requests that were on their way, and a clear between its passes, still reach the new store.
      world.fault({ kind: step.do, ended: now + 2 * world.roundTripMs + 1 })
      server.rollBack(step.ms)
      return nodes.forEach((node) => node.life?.connection.loseServer())
    }
    case "evictEntry":
    case "evictAll":
      instant({ kind: step.do === "evictAll" ? "eviction" : "entryLoss", key: step.key })
      return server.evict(idOf(step.key), step.do === "evictAll" ? "all" : "entry")
    case "evictTag": {
      const { key, part } = step
      const struck = part === "log" ? new Set([key, ...KEYS.filter((tag) => logOf(tag) === logOf(key))]) : [key]
      for (const key of struck) instant({ kind: part === "stamp" ? "stampLoss" : "tagLoss", key })
      const record = part === "log" ? `${logOf(key)}` : Store.tagKey(key)
      return server.evictIn(Store.TAGS, record, part === "stamp" ? "entry" : "all")
    }
    case "evictFilter":
      instant({ kind: "filterLoss" })
      return server.evictFilter()
    case "edit":
      return void world.tables[step.cache ?? "first"].edit(step.key, step.deletes)
  }
}
