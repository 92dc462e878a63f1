import type { MissCause } from "../../Cache.ts"
import { isStoreError, makeBatcher } from "../runtime/batcher.ts"
import type { Decoded } from "../codec/value/value.ts"
import type { Parts } from "../parts.ts"
import type { Verify } from "../tags/verify.ts"
import { makeCopyChecks } from "./copyChecks.ts"
import type { Listings } from "./listings.ts"
import { ABSENT, missOfStamps, missOfText, STORE_DOWN } from "./misses.ts"
import { type Reader, Unsent } from "./readers.ts"

export interface StoreReads<A> {
  /** Reads a key's entry from the store, or has the store verify a copy of it. */
  readonly read: (reader: Reader<A>) => void
  /** Makes the reads of this tick travel together, so that their misses come back together too. */
  readonly keepTogether: () => void
  /** Sends the reads so far. */
  readonly sendEarly: () => void
  /** Takes note of an entry that was loaded, so that its first hit needs only one round trip. */
  readonly note: Listings["note"]
}

export const makeStoreReads = <A>(parts: Parts<A>, verify: Verify<A>, listings: Listings): StoreReads<A> => {
  const { runtime, session, codec, counters, retained, copies, mark } = parts
  const unsent = new Unsent<A>()

  const tellVerified = (read: Reader<A>, text: string, stamped: Decoded<A>) => {
    const done = (entry: Decoded<A>, checked: number, cause?: MissCause) => {
      if (checked > 0) checks?.keep(read.id, text, stamped)
      read.tell(entry, checked, cause && missOfStamps(read, entry, cause, codec.version))
    }
    // An entry is kept past its end for as long as others need its key's stamp.
    if (runtime.now() < stamped.expiresAt) verify(stamped, done, read.look)
    else done(stamped, 0)
  }

  const { submit, keepTogether, sendEarly } = makeBatcher<Reader<A>, string | undefined>(runtime, {
    early: true,
    immediate: () => session.namespace.immediate === true,
    send: (reads) => {
      const call = session.namespace.read(unsent.leave(reads, mark()))
      return listings.lookFor(reads)?.beside(call) ?? call
    },
    settle: (read, text) => {
      if (typeof text !== "string") {
        if (isStoreError(text)) counters.storeErrors++
        return unsent.fail(read, isStoreError(text) ? STORE_DOWN : ABSENT)
      }
      const entry = codec.fromStored(text, retained || read.followers !== undefined, read.listed)
      if (entry === undefined) return read.tell(undefined, Infinity, missOfText(text, codec.version))
      listings.note(read.id, entry, read.listed)
      if (entry.from !== undefined) return tellVerified(read, text, entry)
      checks?.keep(read.id, text, entry)
      return read.tell(entry, Infinity)
    },
  })

  const checks = copies && makeCopyChecks(parts, copies, verify, unsent, submit)

  return {
    read: (reader) => {
      // The debt may be paid before the answer comes, and the gate would then believe what was read before it.
      if (session.distrusts(reader.id)) return reader.tell(undefined, 0, STORE_DOWN)
      if (!unsent.joins(reader) && !checks?.take(reader)) submit(reader)
    },
    note: listings.note,
    sendEarly: () => {
      sendEarly()
      checks?.sendEarly()
    },
    keepTogether: () => {
      keepTogether()
      checks?.keepTogether()
    },
  }
}
