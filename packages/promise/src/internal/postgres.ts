/**
 * `seawall.postgres`, and the members that need it. The feed and the analysis are loaded only by that call.
 *
 * @module
 */
import type { Strategy } from "@seawall/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Package from "#postgres"
import type { PostgresOptions, Seawall } from "../Seawall.ts"
import { SeawallError } from "../SeawallError.ts"
import type { Engine, Part } from "./engine.ts"
import { awaiting, checking, knownOptions } from "./errors.ts"
import { reword } from "./words.ts"

const OPTIONS: ReadonlyArray<keyof PostgresOptions> = ["name", "tables", "schema", "install"]

const misuse = (message: string) => new SeawallError("MISUSE", reword(message))

export const importPostgres = (): Promise<typeof Package> =>
  import("#postgres").catch((cause) => {
    throw new SeawallError("SETUP", "Following Postgres needs the package @seawall/postgres. Install it.", { cause })
  })

/** The strategy, and what a cache that has it must be built with. */
export interface Tracking {
  readonly strategy: Strategy.Strategy<Package.Postgres.SqlTracking>
  readonly services: Context.Context<Package.Postgres.SqlTracking>
}

interface Started extends Tracking {
  readonly pool: object
  readonly service: Package.Postgres.SqlTracking["Service"]
}

export interface PostgresMembers extends Pick<Seawall, "postgres" | "settle" | "explain"> {
  /** Waits for `seawall.postgres`, and fails if that has not been called. */
  readonly tracking: (subject: string) => Effect.Effect<Tracking, unknown>
}

export const makePostgres = (engine: Engine): PostgresMembers => {
  let part: Part<Started> | undefined

  const started = (subject: string) =>
    Effect.suspend(
      () =>
        part?.use(Effect.succeed) ??
        Effect.fail(
          new SeawallError("MISUSE", `${subject} needs seawall.postgres(pool, …), which has not been called.`),
        ),
    )

  const start = Effect.fnUntraced(function* (pool: object, options: PostgresOptions) {
    const { NodePostgres, Postgres, withSqlTracking } = yield* awaiting(importPostgres)
    const tracked = yield* checking(() =>
      NodePostgres.track(pool, knownOptions("seawall.postgres", options, OPTIONS), misuse),
    )
    return { ...tracked, strategy: withSqlTracking(), service: Context.get(tracked.services, Postgres.SqlTracking) }
  })

  return {
    tracking: started,
    postgres: async (pool, options) => {
      if (part !== undefined) {
        throw new SeawallError(
          "MISUSE",
          "seawall.postgres has been called already. For a second database, make a second Seawall.",
        )
      }
      part = engine.part(start(pool, options))
      try {
        return (await engine.run(started("seawall.postgres"))).pool as typeof pool
      } catch (error) {
        // A program may try again, as when Postgres is still starting.
        part = undefined
        throw error
      }
    },
    settle: () => engine.run(Effect.flatMap(started("seawall.settle"), ({ service }) => service.settle)),
    explain: (text, params = []) =>
      engine.run(Effect.flatMap(started("seawall.explain"), ({ service }) => service.explain(text, params))),
  }
}
