import type { Bound } from "../../store/Slot.ts"
import type { OpenNamespace } from "./namespaces.ts"

/** What a load has read of one namespace. */
export interface Taken {
  /** By key, where `null` is the wide stamp. A key has no token if it could not be stamped, or has had two. */
  readonly tokens: Map<string | null, string | undefined>
  readonly editions: Set<string>
}

/** Some stamps as they were read. */
export interface Seen {
  readonly cache: string
  readonly keys: ReadonlyArray<string> | null
  readonly tokens: ReadonlyArray<string | undefined>
  readonly editions?: ReadonlyArray<string> | undefined
}

const take = ({ tokens }: Taken, key: string | null, token: string | undefined) =>
  tokens.set(key, tokens.has(key) && tokens.get(key) !== token ? undefined : token)

/** What a running load has relied on so far. */
export class Grounds {
  /** False once it has been given something that may be stale or degraded. */
  storable = true
  /** False once it has been given something whose changes cannot be followed. */
  proven = true
  /** As in `Slot.Basis`. */
  ttlMs = Infinity
  deadline = Infinity
  apart = false
  /** Whether it has had one of its cache's `BareUses`. */
  bare = false
  /** Its gets that have waited for a load, and have not been told what that one rested on. */
  readonly unanswered: Set<object> = new Set()
  /** The keys of the tags that it has added. */
  tags: Set<string> = new Set()
  /** The stamps of what it has read from caches, by namespace. Each store Layer is known by its session of the tags. */
  readonly stamps: Map<OpenNamespace, Map<string, Taken>> = new Map()
  /** Those of work that is done for it and for others, such as a batch. */
  readonly shared: Set<Grounds> = new Set()

  bound({ ttlMs = Infinity, deadline = Infinity }: Bound): void {
    this.ttlMs = Math.min(this.ttlMs, ttlMs)
    this.deadline = Math.min(this.deadline, deadline)
  }

  rely(store: OpenNamespace, { cache, keys, tokens, editions = [] }: Seen): void {
    const taken = this.takenIn(store, cache, editions)
    tokens.forEach((token, index) => take(taken, keys && keys[index]!, token))
  }

  private takenIn(store: OpenNamespace, cache: string, editions: Iterable<string>): Taken {
    const caches = this.stamps.get(store) ?? new Map<string, Taken>()
    const taken: Taken = caches.get(cache) ?? { tokens: new Map(), editions: new Set() }
    for (const edition of editions) taken.editions.add(edition)
    this.stamps.set(store, caches.set(cache, taken))
    return taken
  }

  private takeAll(store: OpenNamespace, caches: ReadonlyMap<string, Taken>): void {
    for (const [cache, taken] of caches) {
      const into = this.takenIn(store, cache, taken.editions)
      taken.tokens.forEach((token, key) => take(into, key, token))
    }
  }

  /** Counts what was read through another Layer of the same store as read through this one. */
  adopt(store: OpenNamespace, other: OpenNamespace): void {
    this.takeAll(store, this.stamps.get(other)!)
    this.stamps.delete(other)
    this.apart = true
  }

  /** These and all the shared ones, as they stand now. */
  gather(): Grounds {
    const all = new Set<Grounds>([this])
    const sum = new Grounds()
    for (const each of all) {
      sum.storable &&= each.storable
      sum.proven &&= each.proven && each.unanswered.size === 0
      sum.apart ||= each.apart
      sum.bare ||= each.bare
      sum.bound(each)
      for (const tag of each.tags) sum.tags.add(tag)
      for (const [store, caches] of each.stamps) sum.takeAll(store, caches)
      for (const other of each.shared) all.add(other)
    }
    return sum
  }
}
