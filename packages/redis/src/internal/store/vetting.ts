import { StoreError } from "@seawall/core"
import { RedisSetupError } from "../../RedisSetupError.ts"
import type { Connection } from "../client/connection.ts"
import { DENIED } from "../lua/link.ts"
import { APPLY, READ_IF_SMALL } from "../lua/protocol.ts"
import type { StoreNames } from "./names.ts"

/** The kinds of server, as `HELLO` names them. */
export type Mode = "standalone" | "cluster" | "sentinel"

const layers: Record<Mode, string> = { standalone: "layer", cluster: "layerCluster", sentinel: "layerSentinel" }

/** Every command that the store or its scripts run, in a form that Redis can check. `K` stands for a key. */
const COMMANDS = `GET K, MGET K, SET K v, MSET K v, DEL K, UNLINK K, EXISTS K, STRLEN K, RENAME K K, PERSIST K,
  PEXPIRE K 1, PEXPIREAT K 1, PEXPIRETIME K, GETRANGE K 0 1, SETRANGE K 0 v, GETBIT K 0, SETBIT K 0 1, BITOP OR K K,
  ZADD K 1 v, ZCOUNT K 0 1, ZREMRANGEBYRANK K 0 1, ZSCAN K 0, SCAN 0, TIME, PING, EVALSHA v 0, SCRIPT LOAD v`
const CLUSTER_COMMANDS = "ASKING, CLUSTER SLOTS, CLUSTER INFO, CLUSTER MYID"

/** A reply that lists names and values by turns, as an object. */
export const fieldsOf = (reply: ReadonlyArray<string>): Record<string, string | undefined> =>
  Object.fromEntries(reply.flatMap((name, index) => (index % 2 === 0 ? [[name, reply[index + 1]]] : [])))

const refuse = (message: string): never => {
  throw new RedisSetupError({ message })
}

/** Checks a server's version and kind, and gives its role. */
export const vetKind = async ({ label, send }: Connection, expected: Mode): Promise<string | undefined> => {
  const { version, mode, role } = fieldsOf(
    await send<Array<string>>({ name: "hello", args: [] }).catch((error) => {
      // Before 6.2, HELLO needs an argument.
      if (/wrong number of arguments/.test(error.message))
        refuse(`${label} is too old: Seawall needs Redis 7 or later.`)
      throw error
    }),
  )
  if (Number.parseInt(version!, 10) < 7) refuse(`${label} is version ${version}: Seawall needs Redis 7 or later.`)
  if (mode !== expected) refuse(`${label} runs in ${mode} mode. Use RedisStore.${layers[mode as Mode]} for it.`)
  return role
}

// A script that is denied a command stops half-way and does not roll back, so all of them are checked beforehand.
const vetPermissions = async ({ label, send }: Connection, { prefix, channel }: StoreNames, mode: Mode) => {
  const commands = (mode === "cluster" ? `${COMMANDS}, ${CLUSTER_COMMANDS}` : COMMANDS)
    .split(/,\s+/)
    .map((command) => command.split(" ").map((word) => (word === "K" ? `${prefix}:cache:{key}` : word)))
  for (const name of [channel, `${channel}:heartbeat`]) commands.push(["PUBLISH", name, "v"], ["SUBSCRIBE", name])
  const positions = await send<Array<number>>({ name: "eval", args: [DENIED.source, "0", JSON.stringify(commands)] })
  const denied = new Set(positions.map((position) => commands[position]![0]!))
  if (denied.size === 0) return
  const needs = [
    denied.has("GET") || denied.has("SET") ? `the keys ~${prefix}:*` : [],
    denied.has("PUBLISH") || denied.has("SUBSCRIBE") ? `the channel ${channel} and those under it (&${prefix}:*)` : [],
  ].flat()
  const remedy = needs.length > 0 ? `Allow those commands, with ${needs.join(" and ")}.` : "Allow those commands."
  refuse(`The ACL of ${label} denies this user ${[...denied].join(", ")}. ${remedy}`)
}

/** Checks that a new connection leads to a primary on which the store can work, and loads the busiest scripts. */
export const vetPrimary = async (connection: Connection, names: StoreNames, mode: Mode): Promise<void> => {
  const role = await vetKind(connection, mode)
  await vetPermissions(connection, names, mode)
  if (role !== "master") throw new StoreError({ message: `${connection.label} is a replica` })
  await Promise.all(
    [APPLY, READ_IF_SMALL].map(({ source }) => connection.send({ name: "script", args: ["LOAD", source] })),
  )
}
