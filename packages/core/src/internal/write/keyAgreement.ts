/**
 * A writer whose key Schema gives other texts than its cache's invalidates nothing. Two writers may differ: each may
 * serve one member of a union.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Time from "../../Time.ts"
import type { Session } from "../session/session.ts"
import { keyShapesDiffer } from "../codec/key/keyShapesDiffer.ts"

/** How often a cache notes its keys' shape in the store, and a writer compares its own. A note outlives two rounds. */
const ROUND_MS = 600_000

interface Party {
  readonly role: "cache" | "writer"
  readonly shape: string
}

const parties = new WeakMap<Session, Set<Party>>()

const complaint = (name: string, where: string) =>
  `Cache "${name}": its key Schema${where} and that of a CacheWriter give a key different texts, so the writer would invalidate nothing. Give CacheWriter.make the cache's key Schema.`

/** The note may be from the release that this one replaces, so a difference is logged and does not stop the start. */
const acrossProcesses = (name: string, { namespace: { keyShape } }: Session, { role, shape }: Party) => {
  const compare = Effect.flatMap(keyShape.read, (noted) =>
    noted !== undefined && keyShapesDiffer(noted, shape)
      ? Effect.logError(complaint(name, " in another process"))
      : Effect.void,
  )
  const round = Effect.ignoreCause(role === "cache" ? keyShape.write(shape, 2.5 * ROUND_MS) : compare)
  return Effect.andThen(round, Effect.forkScoped(Effect.forever(Effect.andThen(Time.idle(ROUND_MS), round))))
}

/** Dies if a writer and a cache of one name in this process differ in their keys, and logs it across processes. */
export const agreeOnKeys = (name: string, session: Session, party: Party): Effect.Effect<void, never, Scope.Scope> =>
  Effect.gen(function* () {
    const present = parties.get(session) ?? new Set<Party>()
    parties.set(session, present)
    if ([...present].some(({ role, shape }) => role !== party.role && keyShapesDiffer(shape, party.shape))) {
      return yield* Effect.die(new Error(complaint(name, "")))
    }
    present.add(party)
    yield* Effect.addFinalizer(() => Effect.sync(() => present.delete(party)))
    yield* acrossProcesses(name, session, party)
  })
