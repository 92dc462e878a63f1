import type * as Effect from "effect/Effect"
import type { Call, Part } from "../../History.ts"
import type { CacheName } from "../../Scenario.ts"
import type { Prepared } from "./subject.ts"
import type { World } from "./world.ts"

/** The lookup that a call is made in. */
export type Inside = Pick<Call, "within" | "withinOuter">

/** A cache, as a lookup in the same process sees it. */
export interface InnerCache {
  readonly nestedGet: (keys: ReadonlyArray<string>, inside: Inside) => Effect.Effect<Array<Part>, unknown>
  readonly nestedChange: (key: string, inside: Inside) => Effect.Effect<void>
}

/** What the caches of one process share. */
export interface Host {
  readonly world: World
  readonly subject: Prepared
  readonly node: string
  /** True once its scope has begun to close. */
  readonly closing: boolean
  readonly site: (name: CacheName) => InnerCache
}
