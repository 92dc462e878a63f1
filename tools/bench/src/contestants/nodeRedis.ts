import type { Setup } from "./contestant.ts"

interface NodeRedisOptions {
  readonly url: string
  readonly commandOptions: { readonly timeout: number; readonly rejectInFlight: boolean }
}

/** Options for node-redis, which pipelines by itself. Zero turns off its default deadline for each command. */
export const nodeRedisOptions = ({ url, timeoutMs = 0 }: Setup): NodeRedisOptions => ({
  url,
  commandOptions: { timeout: timeoutMs, rejectInFlight: timeoutMs > 0 },
})
