import * as Slot from "../../store/Slot.ts"
import { isStoreError } from "../client/lanes.ts"
import { makeStoreBatcher } from "../client/storeBatcher.ts"
import type { Decoded } from "../codec/value.ts"
import type { Parts } from "../load/parts.ts"
import type { Verify } from "../stamps/verify.ts"

/**
 * `entry` is `undefined` if there is none, it does not decode, or the store is down. The read left at the mark `asked`,
 * and `checked` is that of its stamps.
 */
type Listener<A> = (entry: Decoded<A> | undefined, asked: number, checked: number) => void

export interface StoreReads<A> {
  /** Reads a key's entry from the store. */
  readonly read: (id: string, listener: Listener<A>) => void
  /** Makes the reads of this tick travel together, so that their misses come back together too. */
  readonly keepTogether: () => void
}

// A class, for the reason given at `Caller`.
class Read<A> {
  readonly id: string
  readonly first: Listener<A>
  others: Array<Listener<A>> | undefined = undefined
  asked = 0

  constructor(id: string, first: Listener<A>) {
    this.id = id
    this.first = first
  }
}

/** Callers of one key share a read only until it is sent, since the gate would refuse its answer to a later one. */
export const makeStoreReads = <A>(
  { runtime, session, codec, counters, retained, mark }: Parts<A>,
  verify: Verify<A>,
  onVoid: (id: string, header: string) => void,
): StoreReads<A> => {
  let unsent = new Map<string, Read<A>>()

  const tell = ({ first, others, asked }: Read<A>, entry: Decoded<A> | undefined, checked: number) => {
    first(entry, asked, checked)
    if (others !== undefined) for (const listener of others) listener(entry, asked, checked)
  }

  const tellVerified = (read: Read<A>, text: string, stamped: Decoded<A>) => {
    const done = (entry: Decoded<A>, checked: number) => {
      if (checked === 0) onVoid(read.id, Slot.inspect(Slot.find(text, codec.version) ?? "")?.header ?? "")
      tell(read, entry, checked)
    }
    // An entry is kept past its end for as long as others need its key's stamp.
    if (runtime.now() < stamped.expiresAt) verify(stamped, done)
    else done(stamped, 0)
  }

  const { submit, keepTogether } = makeStoreBatcher<Read<A>, string | undefined>(runtime, {
    early: true,
    immediate: () => session.namespace.immediate === true,
    send: (reads) => {
      const asked = mark()
      const ids = reads.map((read) => {
        read.asked = asked
        return read.id
      })
      // A cleared Map would stay linked to its next table, and keep every later read alive for the collector to copy.
      if (ids.length === unsent.size) unsent = new Map()
      else for (const id of ids) unsent.delete(id)
      return session.namespace.read(ids)
    },
    settle: (read, text) => {
      const { id, others } = read
      let entry: Decoded<A> | undefined
      if (typeof text === "string") {
        entry = codec.fromStored(text, retained || others !== undefined)
      } else if (isStoreError(text)) {
        counters.storeErrors++
        // A closed cache fails its reads without sending them.
        if (unsent.get(id) === read) unsent.delete(id)
      }
      if (entry?.from === undefined) tell(read, entry, Infinity)
      else tellVerified(read, text as string, entry)
    },
  })

  const read: StoreReads<A>["read"] = (id, listener) => {
    // The debt may be paid before the answer comes, and the gate would then believe what was read before it.
    if (session.distrusts(id)) return listener(undefined, 0, 0)
    const shared = unsent.get(id)
    if (shared !== undefined) {
      shared.others ??= []
      return void shared.others.push(listener)
    }
    const fresh = new Read(id, listener)
    unsent.set(id, fresh)
    submit(fresh)
  }

  return { read, keepTogether }
}
