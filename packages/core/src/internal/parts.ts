import type { Copies } from "../Hooks.ts"
import type { ValueCodec } from "./codec/value/value.ts"
import type { Session } from "./session/session.ts"
import type { Namespaces, StampParts } from "./tags/namespaces.ts"
import type { Counters } from "./telemetry.ts"

/** What the pieces of one built cache have in common. */
export interface Parts<A> extends StampParts {
  readonly session: Session
  readonly namespaces: Namespaces<Session>
  readonly codec: ValueCodec<A>
  readonly counters: Counters
  readonly copies: Copies<A> | undefined
  /** Whether a load runs in the context of one of its callers. */
  readonly sponsored: boolean
}
