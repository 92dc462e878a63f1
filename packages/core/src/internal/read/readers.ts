import type { Copy } from "../../Hooks.ts"
import type { Decoded } from "../codec/value/value.ts"
import { Caller, type Miss } from "../load/caller.ts"
import type { RunningLoad } from "../lookup/runningLoad.ts"
import type { Look } from "../tags/look.ts"
import type { Listed } from "./listings.ts"

/** `checked` is the mark of the entry's stamps. `miss` says why there is no entry, or why its stamps do not hold. */
export type OnRead<A> = (
  reader: Reader<A>,
  entry: Decoded<A> | undefined,
  checked: number,
  miss: Miss | undefined,
) => void

/** A get that waits for a read of the store. The first of one key stands for the read, and leads the others. */
export class Reader<A> extends Caller {
  readonly onRead: OnRead<A>
  /** Its place among the keys of a `getMany`. */
  readonly index: number
  /** The mark at which the read left. */
  asked = 0
  followers: Array<Reader<A>> | undefined = undefined
  /** The copy that the read asks about, if it does not fetch the entry. */
  copy: Copy<A> | undefined = undefined
  /** What its key's entry is expected to rest on, and the stamps that were asked for beside it. */
  listed: Listed | undefined = undefined
  look: Look | undefined = undefined

  constructor(
    key: unknown,
    id: string,
    began: number,
    within: RunningLoad | undefined,
    index: number,
    onRead: OnRead<A>,
  ) {
    super("get", key, id, began, within)
    this.index = index
    this.onRead = onRead
  }

  tell(entry: Decoded<A> | undefined, checked: number, miss?: Miss): void {
    this.onRead(this, entry, checked, miss)
    if (this.followers === undefined) return
    for (const follower of this.followers) {
      follower.asked = this.asked
      follower.onRead(follower, entry, checked, miss)
    }
  }
}

/** Readers of one key share a read only until it is sent, since the gate would refuse its answer to a later one. */
export class Unsent<A> {
  private leaders = new Map<string, Reader<A>>()

  /** Gives false if the reader leads a new read, which must be sent. */
  joins(reader: Reader<A>): boolean {
    const leader = this.leaders.get(reader.id)
    if (leader === undefined) this.leaders.set(reader.id, reader)
    else (leader.followers ??= []).push(reader)
    return leader !== undefined
  }

  /** Closes some reads to later readers as they leave at a mark, and gives their keys. */
  leave(reads: ReadonlyArray<Reader<A>>, asked: number): Array<string> {
    const ids = reads.map((read) => {
      read.asked = asked
      return read.id
    })
    // A cleared Map would stay linked to its next table, and keep every later read alive for the collector to copy.
    if (ids.length === this.leaders.size) this.leaders = new Map()
    else for (const id of ids) this.leaders.delete(id)
    return ids
  }

  /** Ends a read with no entry. A closed cache does so without having sent it. */
  fail(read: Reader<A>, miss: Miss): void {
    if (this.leaders.get(read.id) === read) this.leaders.delete(read.id)
    read.tell(undefined, Infinity, miss)
  }
}
