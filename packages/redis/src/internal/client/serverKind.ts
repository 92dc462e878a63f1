import type { Connection } from "./connection.ts"
import { refuse } from "./failures.ts"

/** The kinds of server, as `HELLO` names them. */
export type Mode = "standalone" | "cluster" | "sentinel"

const layers: Record<Mode, string> = { standalone: "layer", cluster: "layerCluster", sentinel: "layerSentinel" }

/** A reply that lists names and values by turns, as an object. */
export const fieldsOf = (reply: ReadonlyArray<string>): Record<string, string | undefined> =>
  Object.fromEntries(reply.flatMap((name, index) => (index % 2 === 0 ? [[name, reply[index + 1]]] : [])))

/** Checks a server's version and kind, and gives its role. */
export const vetKind = async ({ label, send }: Connection, expected: Mode): Promise<string | undefined> => {
  const { version, mode, role, dragonfly_version } = fieldsOf(
    await send<Array<string>>({ name: "hello", args: [] }).catch((error) => {
      // Before 6.2, HELLO needs an argument.
      if (/wrong number of arguments/.test(error.message))
        refuse(`${label} is too old: Seawall needs Redis 7 or later.`)
      throw error
    }),
  )
  if (dragonfly_version !== undefined) {
    const why =
      "It refuses scripts that start with #!lua, and keeps scripts in its snapshots, which would hide a restart"
    refuse(`${label} is Dragonfly, which Seawall cannot use. ${why}. Use Redis 7 or later, or Valkey.`)
  }
  if (Number.parseInt(version!, 10) < 7) refuse(`${label} is version ${version}: Seawall needs Redis 7 or later.`)
  if (mode !== expected) refuse(`${label} runs in ${mode} mode. Use RedisStore.${layers[mode as Mode]} for it.`)
  return role
}
