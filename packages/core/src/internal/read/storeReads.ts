import type { Entry } from "../../Hooks.ts"
import { isStoreError } from "../client/lanes.ts"
import { makeStoreBatcher } from "../client/storeBatcher.ts"
import type { Parts } from "../load/parts.ts"

type Listener<A> = (entry: Entry<A> | undefined) => void

export interface StoreReads<A> {
  /** Reads a key's entry from the store. It is `undefined` if there is none, it does not decode, or the store is down. */
  readonly read: (id: string, listener: Listener<A>) => void
  /** Makes the reads of this tick travel together, so that their misses come back together too. */
  readonly keepTogether: () => void
}

// A class, like all that is made for each call and holds its caller. V8 sees a first burst of literals outlive a
// collection and makes all later ones in the old generation, from where they keep their callers' garbage alive.
class Read<A> {
  readonly id: string
  readonly first: Listener<A>
  others: Array<Listener<A>> | undefined = undefined

  constructor(id: string, first: Listener<A>) {
    this.id = id
    this.first = first
  }
}

/**
 * Callers of one key share a read only until it is sent. One who comes later might have begun after an invalidation
 * that the read missed, and so gets a read of its own.
 */
export const makeStoreReads = <A>({ runtime, session, codec, counters, retained }: Parts<A>): StoreReads<A> => {
  let unsent = new Map<string, Read<A>>()

  const { submit, keepTogether } = makeStoreBatcher<Read<A>, string | undefined>(runtime, {
    early: true,
    immediate: () => session.namespace.immediate === true,
    send: (reads) => {
      const ids = reads.map((read) => read.id)
      // A cleared Map would stay linked to its next table, and keep every later read alive for the collector to copy.
      if (ids.length === unsent.size) unsent = new Map()
      else for (const id of ids) unsent.delete(id)
      return session.namespace.read(ids)
    },
    settle: (read, text) => {
      const { id, first, others } = read
      let entry: Entry<A> | undefined
      if (typeof text === "string") {
        if (!session.distrusts(id)) entry = codec.fromStored(text, retained || others !== undefined)
      } else if (isStoreError(text)) {
        counters.storeErrors++
        // A closed cache fails its reads without sending them.
        if (unsent.get(id) === read) unsent.delete(id)
      }
      first(entry)
      if (others !== undefined) for (const listener of others) listener(entry)
    },
  })

  const read: StoreReads<A>["read"] = (id, listener) => {
    if (session.distrusts(id)) return listener(undefined)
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
