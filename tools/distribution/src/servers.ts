import { startPostgres, startRedis } from "@seawall/servers"
import { Effect, type Scope } from "effect"
import type { Snippet } from "./snippets.ts"

/** Starts a Redis for a sample, and a Postgres if it asks for one. It gives the variables that lead to them. */
export const serversFor = ({
  code,
}: Pick<Snippet, "code">): Effect.Effect<Record<string, string>, never, Scope.Scope> =>
  Effect.gen(function* () {
    const urls = { REDIS_URL: (yield* startRedis()).url }
    return code.includes("DATABASE_URL") ? { ...urls, DATABASE_URL: (yield* startPostgres).url } : urls
  })
