/**
 * How a copy in the process takes the place of a read. Every change of a key deletes its stamp, and no token is used
 * twice. So a copy that was made under the stamp which the store still has is as good as the entry.
 *
 * @module
 */
import type { Copies } from "../../Hooks.ts"
import * as Slot from "../../store/Slot.ts"
import { isStoreError, type Batcher, makeBatcher } from "../runtime/batcher.ts"
import { asCopy, type Decoded } from "../codec/value/value.ts"
import type { Parts } from "../parts.ts"
import { Look } from "../tags/look.ts"
import type { Verify } from "../tags/verify.ts"
import { STORE_DOWN } from "./misses.ts"
import type { Reader, Unsent } from "./readers.ts"

export interface CopyChecks<A> extends Pick<Batcher<never>, "keepTogether" | "sendEarly"> {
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
  parts: Parts<A>,
  copies: Copies<A>,
  verify: Verify<A>,
  unsent: Unsent<A>,
  fetch: (read: Reader<A>) => void,
): CopyChecks<A> => {
  const { runtime, session, counters, mark } = parts

  const conclude = (read: Reader<A>, entry: Decoded<A>, checked: number) => {
    if (checked > 0) return read.tell(entry, checked)
    copies.drop(read.id)
    read.look = undefined
    fetch(read)
  }

  const { submit, keepTogether, sendEarly } = makeBatcher<Reader<A>, string | undefined>(runtime, {
    early: true,
    immediate: () => session.namespace.immediate === true,
    send: (reads) => {
      const call = session.namespace.readStamps(unsent.leave(reads, mark()))
      let look: Look | undefined
      for (const read of reads) {
        const { from }: Decoded<A> = read.copy!.entry
        if (from !== undefined) (read.look = look ??= new Look(parts)).add(from.basis.stamps)
      }
      return look?.beside(call) ?? call
    },
    settle: (read, stamp) => {
      const entry: Decoded<A> = read.copy!.entry
      if (isStoreError(stamp)) {
        counters.storeErrors++
        return unsent.fail(read, STORE_DOWN)
      }
      if (stamp !== read.copy!.stamp) return conclude(read, entry, 0)
      if (entry.from === undefined) return conclude(read, entry, Infinity)
      verify(entry, (entry, checked) => conclude(read, entry, checked), read.look)
    },
  })

  return {
    keepTogether,
    sendEarly,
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
