import { StoreError } from "@seawall/core"
import { RedisSetupError } from "../../RedisSetupError.ts"
import type { Connection } from "../client/connection.ts"
import { type Mode, vetKind } from "../client/serverKind.ts"
import { DENIED } from "../lua/link.ts"
import { APPLY, READ_IF_SMALL } from "../lua/protocol.ts"
import type { StoreNames } from "./names.ts"

/** Every command that the store or its scripts run, in a form that Redis can check. `K` stands for a key. */
const COMMANDS = `GET K, MGET K, SET K v, MSET K v, DEL K, UNLINK K, EXISTS K, STRLEN K, RENAME K K, PERSIST K,
  PEXPIRE K 1, PEXPIREAT K 1, PEXPIRETIME K, GETRANGE K 0 1, SETRANGE K 0 v, GETBIT K 0, SETBIT K 0 1, BITOP OR K K,
  ZADD K 1 v, ZCOUNT K 0 1, ZREMRANGEBYRANK K 0 1, ZSCAN K 0, SCAN 0, TIME, PING, EVALSHA v 0, SCRIPT LOAD v`
const CLUSTER_COMMANDS = "ASKING, CLUSTER SLOTS, CLUSTER INFO, CLUSTER MYID"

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
  throw new RedisSetupError({ message: `The ACL of ${label} denies this user ${[...denied].join(", ")}. ${remedy}` })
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
