import type { Redis } from "ioredis"

/** One field of Redis's `INFO`. */
export const infoText = async (client: Redis, section: string, field: string): Promise<string> =>
  new RegExp(`^${field}:(.*)`, "m").exec(await client.info(section))![1]!

/** One number of Redis's `INFO`. */
export const info = async (client: Redis, section: string, field: string): Promise<number> =>
  Number(await infoText(client, section, field))
