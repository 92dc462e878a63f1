import { Redis } from "ioredis"
import type { Setup } from "./contestant.ts"

/** A peer's connection: auto-pipelined wherever that is faster. */
export const connect = async ({ url, concurrent, timeoutMs }: Setup): Promise<Redis> => {
  const client = new Redis(url, { enableAutoPipelining: concurrent, commandTimeout: timeoutMs, lazyConnect: true })
  await client.connect()
  return client
}
