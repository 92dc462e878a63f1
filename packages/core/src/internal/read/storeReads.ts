import * as Slot from "../../store/Slot.ts"
import { isStoreError } from "../client/lanes.ts"
import { makeStoreBatcher } from "../client/storeBatcher.ts"
import type { Decoded } from "../codec/value.ts"
import type { Parts } from "../load/parts.ts"
import type { Verify } from "../stamps/verify.ts"
import { makeCopyChecks } from "./copyChecks.ts"
import { type Listener, type Read, SharedReads } from "./sharedReads.ts"

export interface StoreReads<A> {
  /** Reads a key's entry from the store, or has the store vouch for a copy of it. */
  readonly read: (id: string, listener: Listener<A>) => void
  /** Makes the reads of this tick travel together, so that their misses come back together too. */
  readonly keepTogether: () => void
}

export const makeStoreReads = <A>(
  parts: Parts<A>,
  verify: Verify<A>,
  onVoid: (id: string, header: string) => void,
): StoreReads<A> => {
  const { runtime, session, codec, counters, retained, copies, mark } = parts
  const shared = new SharedReads<A>()

  const tellVerified = (read: Read<A>, text: string, stamped: Decoded<A>) => {
    const done = (entry: Decoded<A>, checked: number) => {
      if (checked === 0) onVoid(read.id, Slot.inspect(Slot.find(text, codec.version) ?? "")?.header ?? "")
      else checks?.keep(read.id, text, stamped)
      read.tell(entry, checked)
    }
    // An entry is kept past its end for as long as others need its key's stamp.
    if (runtime.now() < stamped.expiresAt) verify(stamped, done)
    else done(stamped, 0)
  }

  const { submit, keepTogether } = makeStoreBatcher<Read<A>, string | undefined>(runtime, {
    early: true,
    immediate: () => session.namespace.immediate === true,
    send: (reads) => session.namespace.read(shared.leave(reads, mark())),
    settle: (read, text) => {
      if (typeof text !== "string") {
        if (isStoreError(text)) counters.storeErrors++
        return shared.fail(read)
      }
      const entry = codec.fromStored(text, retained || read.others !== undefined)
      if (entry?.from !== undefined) return tellVerified(read, text, entry)
      if (entry !== undefined) checks?.keep(read.id, text, entry)
      return read.tell(entry, Infinity)
    },
  })

  const checks = copies && makeCopyChecks(parts, copies, verify, shared, submit)

  return {
    read: (id, listener) => {
      // The debt may be paid before the answer comes, and the gate would then believe what was read before it.
      if (session.distrusts(id)) return listener(undefined, 0, 0)
      const read = shared.join(id, listener)
      if (read !== undefined && !checks?.take(read)) submit(read)
    },
    keepTogether: () => {
      keepTogether()
      checks?.keepTogether()
    },
  }
}
