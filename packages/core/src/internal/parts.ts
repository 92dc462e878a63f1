import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import type { Counters } from "./telemetry.ts"
import type { ValueCodec } from "./valueCodec.ts"

/** What the pieces of one built cache have in common. */
export interface Parts<A> {
  readonly name: string
  readonly runtime: Runtime
  readonly session: Session
  readonly codec: ValueCodec<A>
  readonly counters: Counters
  /** Whether a strategy sees the entries that callers get, and so may hand one to several. */
  readonly retained: boolean
}
