import type { Store } from "@seawall/core"
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { SqlClient } from "../unstable.ts"
import type { ClientParts } from "./client.ts"
import type { Lookups } from "./lookups.ts"

/** What `withSqlTracking`, `Postgres.settle` and `Postgres.explain` need. `Postgres.layer` provides it, and its members are theirs alone. */
export class SqlTracking extends Context.Service<
  SqlTracking,
  {
    /** The same for just the Layers that fire the same tags. */
    readonly scheme: string
    readonly store: Store.Service
    readonly sql: SqlClient
    /** The caches that a table's `bloom` names. */
    readonly filtered: ReadonlyArray<string>
    readonly track: Lookups["track"]
    /** What another driver's wrapper is made from. */
    readonly parts: ClientParts
    readonly settle: Effect.Effect<void>
    readonly explain: (text: string, params: ReadonlyArray<unknown>) => Effect.Effect<string>
  }
>()("@seawall/postgres/SqlTracking") {}
