import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type * as Strategy from "../../Strategy.ts"

/** The tier's options once they are checked. `ttl` is in milliseconds. */
export interface Settings {
  readonly capacity: number
  readonly maxBytes: number
  readonly ttl: number
  readonly whenCutOff: "brief" | "serve" | "bypass"
}

/** Makes the hooks of one kind of tier. */
export type MakeTier = (
  settings: Settings,
  cache: Strategy.CacheContext<Strategy.AnyKey, Strategy.AnyValue, Strategy.AnyError>,
) => Effect.Effect<Strategy.Hooks<Strategy.AnyKey, Strategy.AnyValue, Strategy.AnyError>, never, Scope.Scope>
