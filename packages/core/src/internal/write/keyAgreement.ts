import { Effect, type Scope } from "effect"
import type { Session } from "../client/session.ts"
import { keyShapesDiffer } from "../codec/keyShapesDiffer.ts"

interface Party {
  readonly role: "cache" | "writer"
  readonly shape: string
}

const parties = new WeakMap<Session, Set<Party>>()

/**
 * Dies if a writer and a cache of one name would give a key different texts, since the writer would then invalidate
 * nothing. Two writers may differ: each may serve one member of a union.
 */
export const agreeOnKeys = (name: string, session: Session, party: Party): Effect.Effect<void, never, Scope.Scope> =>
  Effect.suspend(() => {
    const present = parties.get(session) ?? new Set<Party>()
    parties.set(session, present)
    if ([...present].some(({ role, shape }) => role !== party.role && keyShapesDiffer(shape, party.shape))) {
      const message = `Cache "${name}": its key Schema and that of a CacheWriter give a key different texts, so the writer would invalidate nothing. Give CacheWriter.make the cache's key Schema.`
      return Effect.die(new Error(message))
    }
    present.add(party)
    return Effect.addFinalizer(() => Effect.sync(() => present.delete(party)))
  })
