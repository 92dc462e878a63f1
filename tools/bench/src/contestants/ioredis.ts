import { Cluster, Redis } from "ioredis"
import type { Setup } from "./contestant.ts"

/** A peer's connection: auto-pipelined wherever that is faster. The peers use only the commands that a `Cluster` has too. */
export const connect = async ({ url, variant, concurrent, timeoutMs }: Setup): Promise<Redis> => {
  const options = { enableAutoPipelining: concurrent, lazyConnect: true }
  const client =
    variant === "cluster" ? new Cluster([url], options) : new Redis(url, { ...options, commandTimeout: timeoutMs })
  await client.connect()
  return client as Redis
}
