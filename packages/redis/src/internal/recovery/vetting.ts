import { StoreError } from "@seawall/core"
import type { Connection } from "../client/connection.ts"
import { ELSEWHERE, ifRefused, isRefusal, refuse } from "../client/failures.ts"
import type { Mode } from "../client/serverKind.ts"
import { PUBLISH } from "../lua/incarnation.ts"
import { LACKING } from "../lua/vetting.ts"
import { APPLY, READ_IF_SMALL } from "../lua/protocol.ts"
import type { StoreNames } from "../store/names.ts"

/** Every command that the store needs, in a form that Redis can check. `K` stands for a key. */
const NEEDED = `GET K, MGET K, SET K v, MSET K v, DEL K, UNLINK K, EXISTS K, STRLEN K, RENAME K K, PERSIST K,
  PEXPIRE K 1, PEXPIREAT K 1, PEXPIRETIME K, GETRANGE K 0 1, SETRANGE K 0 v, GETBIT K 0, SETBIT K 0 1, BITOP OR K K,
  ZADD K 1 v, ZCOUNT K 0 1, ZREMRANGEBYRANK K 0 1, ZSCAN K 0, ZSCORE K v, ZRANGE K 0 1, ZREM K v,
  TIME, PING, SCAN 0, EVALSHA v 0, SCRIPT LOAD v`.split(/,\s+/)

type Lacking = readonly [denied: ReadonlyArray<number>, missing: ReadonlyArray<number>] | null

/** The scratch key's hash slot may be on its way to another node, and a full Valkey loads no script. Neither is a mistake. */
const unlessPassing = ifRefused(new RegExp(`${ELSEWHERE.source}|^OOM`), null)

// A script that is denied a command stops half-way and does not roll back, so all of them are checked beforehand.
const vetPermissions = async ({ label, send }: Connection, { prefix, channel }: StoreNames, scratch?: string) => {
  const commands = NEEDED.map((command) =>
    command.split(" ").map((word) => (word === "K" ? (scratch ?? `${prefix}:cache:{key}`) : word)),
  )
  for (const name of [channel, `${channel}:heartbeat`]) commands.push(["PUBLISH", name, "v"], ["SUBSCRIBE", name])
  const ask = (...keys: Array<string>) =>
    send<Lacking>({ name: "eval", args: [LACKING.source, String(keys.length), ...keys, JSON.stringify(commands)] })
  // Without a key, the script also runs for a user whose keys are wrong. Some servers take no such script.
  const keyless = await ask().catch(ifRefused(/^ERR (?!unknown)/, null))
  const lacking = keyless ?? (scratch === undefined ? null : await ask(scratch).catch(unlessPassing))
  if (lacking === null) return
  const [denied, missing] = lacking.map((positions) => new Set(positions.map((position) => commands[position]![0]!)))
  if (missing!.size > 0) refuse(`${label} has no ${[...missing!].join(", ")}, which Seawall needs. Is it renamed?`)
  if (denied!.size === 0) return
  const needs = [
    denied!.has("GET") || denied!.has("SET") ? `the keys ~${prefix}:*` : [],
    denied!.has("PUBLISH") || denied!.has("SUBSCRIBE")
      ? `the channel ${channel} and those under it (&${prefix}:*)`
      : [],
  ].flat()
  const remedy = needs.length > 0 ? `Allow those commands, with ${needs.join(" and ")}.` : "Allow those commands."
  refuse(`The ACL of ${label} denies this user ${[...denied!].join(", ")}. ${remedy}`)
}

/**
 * Checks that the store can work on a new connection's server, and loads the busiest scripts. `key` is one that the
 * server serves, if there is any.
 */
export const vetCommands = async (
  connection: Connection,
  names: StoreNames,
  mode: Mode,
  key: string | undefined,
): Promise<void> => {
  const { send } = connection
  const scratch = key && `${key}:scratch`
  await vetPermissions(connection, names, scratch)
  if (scratch === undefined) return
  const needs = (what: string, name: string, ...args: Array<string>) =>
    send({ name, args }).catch((error) =>
      isRefusal(error, /^(ERR|CROSSSLOT|NOPERM)/)
        ? refuse(`${error.message}. Seawall needs ${what}.`)
        : unlessPassing(error),
    )
  const anyChannel = `a script that can PUBLISH${mode === "cluster" ? " on a channel outside its keys' hash slot" : ""}, and that starts with #!lua`
  await Promise.all([
    needs("SCAN", "scan", "0", "COUNT", "1"),
    needs(anyChannel, "eval", PUBLISH.source, "1", scratch, `${names.channel}:heartbeat`, ""),
    ...[APPLY, READ_IF_SMALL].map(({ source }) => needs("SCRIPT LOAD", "script", "LOAD", source)),
  ])
}

/** Checks a role that `HELLO` gave. */
export const vetRole = ({ label }: Connection, role: string | undefined): void => {
  if (role !== "master") throw new StoreError({ message: `${label} is a replica` })
}
