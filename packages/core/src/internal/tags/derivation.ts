/**
 * Whether a cache's values rest on what only its lookup knows: other keys, or tags that it adds. `set` cannot give a value
 * those. A process that finds this out leaves a stamp among the tags' for the others.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { StoreError } from "../../store/CacheStore.ts"
import type { OpenNamespace, StampParts } from "./namespaces.ts"

const DAY_MS = 86_400_000

export interface Derivation {
  /** Notes that a load has given such a value. */
  readonly found: () => void
  /** Makes sure that the store knows of that. */
  readonly publish: Effect.Effect<void>
  /** Whether any process has found it so. */
  readonly isFound: Effect.Effect<boolean, StoreError>
  /** Whether another Layer, given by its session of the tags, stands on this cache's store. `undefined` if one does not answer. */
  readonly sharesStore: (other: OpenNamespace) => Effect.Effect<boolean | undefined>
}

export const makeDerivation = (
  { name, runtime, namespaces: { tags } }: StampParts,
  version: string,
): Effect.Effect<Derivation, never, Scope.Scope> => {
  const key = `@${name} ${version}`
  let isFound = false
  let renewAt = -Infinity
  const sharing = new WeakSet<OpenNamespace>()

  const take = Effect.callback<string | undefined>((resume) =>
    tags.stamps.take([key], 30 * DAY_MS, ([token]) => {
      if (token !== undefined) renewAt = runtime.elapsed() + DAY_MS
      resume(Effect.succeed(token))
    }),
  )
  const readIn = ({ namespace }: OpenNamespace) =>
    Effect.flatMap(namespace.readStamps([key]), ([token]) =>
      typeof token === "object" ? Effect.fail(token) : Effect.succeed(token),
    )

  const restored = tags.subscribe(({ _tag }) => {
    if (_tag !== "Cleared" || !isFound) return
    renewAt = -Infinity
    runtime.fork(take)
  })

  return Effect.as(restored, {
    found: () => void (isFound = true),
    publish: Effect.suspend(() => (isFound && runtime.elapsed() >= renewAt ? Effect.asVoid(take) : Effect.void)),
    isFound: Effect.suspend(() =>
      isFound ? Effect.succeed(true) : Effect.map(readIn(tags), (token) => token !== undefined),
    ),
    // No two stores have the same token.
    sharesStore: Effect.fnUntraced(function* (other) {
      if (sharing.has(other)) return true
      const token = yield* take
      const theirs = yield* Effect.option(readIn(other))
      if (token === undefined || theirs._tag === "None") return undefined
      if (theirs.value === token) sharing.add(other)
      return sharing.has(other)
    }),
  })
}
