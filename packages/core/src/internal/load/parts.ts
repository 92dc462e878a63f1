import type { Copies } from "../../Hooks.ts"
import type { Session } from "../client/session.ts"
import type { ValueCodec } from "../codec/value.ts"
import type { Runtime } from "../runtime/runtime.ts"
import type { Counters } from "../telemetry.ts"
import type { Namespaces } from "../stamps/namespaces.ts"

/** What the pieces of one built cache have in common. */
export interface Parts<A> {
  readonly name: string
  readonly runtime: Runtime
  readonly session: Session
  readonly namespaces: Namespaces
  readonly codec: ValueCodec<A>
  readonly counters: Counters
  /** Whether a strategy sees the entries that callers get, and so may hand one to several. */
  readonly retained: boolean
  readonly copies: Copies<A> | undefined
  /** Whether a load runs in the context of one of its callers. */
  readonly sponsored: boolean
  /** Gives a higher number each time. Marks put this cache's events in order without a clock. */
  readonly mark: () => number
  /** Logs a warning under the cache's name, unless it has logged that one before. */
  readonly warnOnce: (what: string) => void
}
