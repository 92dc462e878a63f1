import { isStoreError, makeBatcher } from "../runtime/batcher.ts"
import type { Decoded } from "../codec/value/value.ts"
import type { Parts } from "../parts.ts"
import type { Verify } from "../tags/verify.ts"
import { makeCopyChecks } from "./copyChecks.ts"
import { type Reader, Unsent } from "./readers.ts"

export interface StoreReads<A> {
  /** Reads a key's entry from the store, or has the store vouch for a copy of it. */
  readonly read: (reader: Reader<A>) => void
  /** Makes the reads of this tick travel together, so that their misses come back together too. */
  readonly keepTogether: () => void
  /** Sends the reads of entries so far, unless they have tags, which are read once for all the keys. */
  readonly sendEarly: () => void
}

export const makeStoreReads = <A>(parts: Parts<A>, verify: Verify<A>, tagged: boolean): StoreReads<A> => {
  const { runtime, session, codec, counters, retained, copies, mark } = parts
  const unsent = new Unsent<A>()

  const tellVerified = (read: Reader<A>, text: string, stamped: Decoded<A>) => {
    const done = (entry: Decoded<A>, checked: number) => {
      if (checked > 0) checks?.keep(read.id, text, stamped)
      read.tell(entry, checked)
    }
    // An entry is kept past its end for as long as others need its key's stamp.
    if (runtime.now() < stamped.expiresAt) verify(stamped, done)
    else done(stamped, 0)
  }

  const { submit, keepTogether, sendEarly } = makeBatcher<Reader<A>, string | undefined>(runtime, {
    early: true,
    immediate: () => session.namespace.immediate === true,
    send: (reads) => session.namespace.read(unsent.leave(reads, mark())),
    settle: (read, text) => {
      if (typeof text !== "string") {
        if (isStoreError(text)) counters.storeErrors++
        return unsent.fail(read)
      }
      const entry = codec.fromStored(text, retained || read.followers !== undefined)
      if (entry?.from !== undefined) return tellVerified(read, text, entry)
      if (entry !== undefined) checks?.keep(read.id, text, entry)
      return read.tell(entry, Infinity)
    },
  })

  const checks = copies && makeCopyChecks(parts, copies, verify, unsent, submit)

  return {
    read: (reader) => {
      // The debt may be paid before the answer comes, and the gate would then believe what was read before it.
      if (session.distrusts(reader.id)) return reader.tell(undefined, 0)
      if (!unsent.joins(reader) && !checks?.take(reader)) submit(reader)
    },
    sendEarly: tagged ? keepTogether : sendEarly,
    keepTogether: () => {
      keepTogether()
      checks?.keepTogether()
    },
  }
}
