import { Effect } from "effect"
import type { Entry } from "../Hooks.ts"
import { makeBatcher } from "./batcher.ts"
import { isStoreError } from "./channels.ts"
import type { Parts } from "./parts.ts"

type Listener<A> = (entry: Entry<A> | undefined) => void

/** Reads a key's entry from the store. It is `undefined` if there is none, it does not decode, or the store is down. */
export type Reader<A> = (id: string, listener: Listener<A>) => void

interface Read<A> {
  readonly id: string
  readonly listeners: Array<Listener<A>>
}

/**
 * Callers of one key share a read only until it is sent. One who comes later might have begun after an invalidation
 * that the read missed, and so gets a read of its own.
 */
export const makeReader = <A>({ runtime, session, codec, counters, retained }: Parts<A>): Reader<A> => {
  const unsent = new Map<string, Read<A>>()

  const submit = makeBatcher<Read<A>, string | undefined>(runtime, {
    immediate: () => session.namespace.immediate === true,
    send: (reads) =>
      Effect.suspend(() => {
        const ids = reads.map((read) => read.id)
        if (ids.length === unsent.size) unsent.clear()
        else for (const id of ids) unsent.delete(id)
        return session.namespace.read(ids)
      }),
    settle: (read, text) => {
      const { id, listeners } = read
      let entry: Entry<A> | undefined
      if (typeof text === "string") {
        if (!session.distrusts(id)) entry = codec.fromStored(text, retained || listeners.length > 1)
      } else if (isStoreError(text)) {
        counters.storeErrors++
        // A closed cache fails its reads without sending them.
        if (unsent.get(id) === read) unsent.delete(id)
      }
      for (const listener of listeners) listener(entry)
    },
  })

  return (id, listener) => {
    if (session.distrusts(id)) return listener(undefined)
    const shared = unsent.get(id)
    if (shared !== undefined) return void shared.listeners.push(listener)
    const read = { id, listeners: [listener] }
    unsent.set(id, read)
    submit(read)
  }
}
