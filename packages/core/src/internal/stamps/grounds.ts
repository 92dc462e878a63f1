import type { Service } from "../../store/CacheStore.ts"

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
  /** Its gets that have waited for a load, and have not been told what that one rested on. */
  readonly unanswered: Set<object> = new Set()
  /** The keys of the tags that it has added. */
  tags: Set<string> = new Set()
  /** The stamps of what it has read from caches, by store and by namespace. */
  readonly stamps: Map<Service, Map<string, Taken>> = new Map()
  /** Those of work that is done for it and for others, such as a batch. */
  readonly shared: Set<Grounds> = new Set()

  rely(store: Service, { cache, keys, tokens, editions = [] }: Seen): void {
    const taken = this.takenIn(store, cache, editions)
    tokens.forEach((token, index) => take(taken, keys && keys[index]!, token))
  }

  private takenIn(store: Service, cache: string, editions: Iterable<string>): Taken {
    const caches = this.stamps.get(store) ?? new Map<string, Taken>()
    const taken: Taken = caches.get(cache) ?? { tokens: new Map(), editions: new Set() }
    for (const edition of editions) taken.editions.add(edition)
    this.stamps.set(store, caches.set(cache, taken))
    return taken
  }

  /** These and all the shared ones, as they stand now. */
  gather(): Grounds {
    const all = new Set<Grounds>([this])
    const sum = new Grounds()
    for (const { storable, proven, unanswered, tags, stamps, shared } of all) {
      sum.storable &&= storable
      sum.proven &&= proven && unanswered.size === 0
      for (const tag of tags) sum.tags.add(tag)
      for (const [store, caches] of stamps) {
        for (const [cache, taken] of caches) {
          const into = sum.takenIn(store, cache, taken.editions)
          taken.tokens.forEach((token, key) => take(into, key, token))
        }
      }
      for (const other of shared) all.add(other)
    }
    return sum
  }
}
