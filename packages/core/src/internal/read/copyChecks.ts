/**
 * How a copy in the process takes the place of a read. Every change of a key deletes its stamp, and no token is used
 * twice. So a copy that was made under the stamp which the store still has is as good as the entry.
 *
 * @module
 */
import type { Copies } from "../../Hooks.ts"
import type { StoreError } from "../../store/CacheStore.ts"
import * as Slot from "../../store/Slot.ts"
import { isStoreError, type Batcher, makeBatcher } from "../runtime/batcher.ts"
import { asCopy, type Decoded } from "../codec/value/value.ts"
import type { Parts } from "../parts.ts"
import { both } from "../runtime/both.ts"
import type { Verify } from "../tags/verify.ts"
import type { Reader, Unsent } from "./readers.ts"

export interface CopyChecks<A> extends Pick<Batcher<never>, "keepTogether"> {
  /** Takes charge of a read whose key has a copy, and says whether it did. */
  readonly take: (read: Reader<A>) => boolean
  /** Keeps an entry that was read as this text. If the key has no stamp it gets one, for the next read to keep. */
  readonly keep: (id: string, text: string, entry: Decoded<A>) => void
}

/** A stamp lasts as long as its entry in any case. */
const STAMP_MS = 1

const ignore = () => {}

/** `fetch` reads the entry after all. */
export const makeCopyChecks = <A>(
  { runtime, session, counters, mark }: Parts<A>,
  copies: Copies<A>,
  verify: Verify<A>,
  unsent: Unsent<A>,
  fetch: (read: Reader<A>) => void,
): CopyChecks<A> => {
  const conclude = (read: Reader<A>, stamp: string | undefined | StoreError, entry: Decoded<A>, checked: number) => {
    if (isStoreError(stamp)) {
      counters.storeErrors++
      return unsent.fail(read)
    }
    if (stamp === read.copy!.stamp && checked > 0) return read.tell(entry, checked)
    copies.drop(read.id)
    fetch(read)
  }

  /** The stamps of a copy's tags and dependencies are asked for beside its own, and the later answer concludes. */
  const beside = new WeakMap<Reader<A>, (stamp: string | undefined | StoreError) => void>()
  const checkBasis = (read: Reader<A>) => {
    const [own, verified] = both<string | undefined | StoreError, [Decoded<A>, number]>((stamp, [entry, checked]) =>
      conclude(read, stamp, entry, checked),
    )
    beside.set(read, own)
    verify(read.copy!.entry, (...answer) => verified(answer))
  }

  const hasBasis = (read: Reader<A>) => (read.copy!.entry as Decoded<A>).from !== undefined

  const { submit, keepTogether } = makeBatcher<Reader<A>, string | undefined>(runtime, {
    early: true,
    immediate: () => session.namespace.immediate === true,
    send: (reads) => {
      const ids = unsent.leave(reads, mark())
      for (const read of reads) if (hasBasis(read)) checkBasis(read)
      return session.namespace.readStamps(ids)
    },
    settle: (read, stamp) => {
      const waiting = hasBasis(read) ? beside.get(read) : undefined
      if (waiting === undefined) conclude(read, stamp, read.copy!.entry, Infinity)
      else waiting(stamp)
    },
  })

  return {
    keepTogether,
    take: (read) => {
      read.copy = copies.find(read.id)
      if (read.copy === undefined) return false
      submit(read)
      return true
    },
    keep: (id, text, entry) => {
      if (runtime.now() >= entry.freshUntil) return
      const stamp = Slot.stampOf(text)
      if (stamp !== undefined) copies.keep(id, asCopy(entry, stamp))
      else session.stamps.take([id], STAMP_MS, ignore)
    },
  }
}
