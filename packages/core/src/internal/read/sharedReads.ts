import type { Copy } from "../../Hooks.ts"
import type { Decoded } from "../codec/value.ts"

/**
 * `entry` is `undefined` if there is none, it does not decode, or the store is down. The read left at the mark `asked`,
 * and `checked` is that of its stamps.
 */
export type Listener<A> = (entry: Decoded<A> | undefined, asked: number, checked: number) => void

// A class, for the reason given at `Caller`.
/** One question to the store about one key, and all who wait for its answer. */
export class Read<A> {
  readonly id: string
  readonly first: Listener<A>
  others: Array<Listener<A>> | undefined = undefined
  asked = 0
  /** The copy that it asks about, if it does not fetch the entry. */
  copy: Copy<A> | undefined = undefined

  constructor(id: string, first: Listener<A>) {
    this.id = id
    this.first = first
  }

  tell(entry: Decoded<A> | undefined, checked: number): void {
    this.first(entry, this.asked, checked)
    if (this.others !== undefined) for (const listener of this.others) listener(entry, this.asked, checked)
  }
}

/** Callers of one key share a read only until it is sent, since the gate would refuse its answer to a later one. */
export class SharedReads<A> {
  private unsent = new Map<string, Read<A>>()

  /** Gives a new read, which must be sent, unless the listener could join one. */
  join(id: string, listener: Listener<A>): Read<A> | undefined {
    const shared = this.unsent.get(id)
    if (shared !== undefined) return void (shared.others ??= []).push(listener)
    const read = new Read(id, listener)
    this.unsent.set(id, read)
    return read
  }

  /** Closes some reads to later callers as they leave at a mark, and gives their keys. */
  leave(reads: ReadonlyArray<Read<A>>, asked: number): Array<string> {
    const ids = reads.map((read) => {
      read.asked = asked
      return read.id
    })
    // A cleared Map would stay linked to its next table, and keep every later read alive for the collector to copy.
    if (ids.length === this.unsent.size) this.unsent = new Map()
    else for (const id of ids) this.unsent.delete(id)
    return ids
  }

  /** Ends a read with no entry. A closed cache does so without having sent it. */
  fail(read: Read<A>): void {
    if (this.unsent.get(read.id) === read) this.unsent.delete(read.id)
    read.tell(undefined, Infinity)
  }
}
