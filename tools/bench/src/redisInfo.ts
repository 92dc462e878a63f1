import type { Redis } from "ioredis"

/** One field of Redis's `INFO`. */
export const infoText = async (client: Redis, section: string, field: string): Promise<string> =>
  new RegExp(`^${field}:(.*)`, "m").exec(await client.info(section))![1]!

/** One number of Redis's `INFO`. */
export const info = async (client: Redis, section: string, field: string): Promise<number> =>
  Number(await infoText(client, section, field))

/** How many times Redis has run these commands, in scripts too. */
export const callsOf = async (client: Redis, ...commands: ReadonlyArray<string>): Promise<number> => {
  const counts = (await client.info("commandstats")).matchAll(/^cmdstat_(\w+):calls=(\d+)/gm)
  return [...counts].reduce((sum, [, name, calls]) => sum + (commands.includes(name!) ? Number(calls) : 0), 0)
}
