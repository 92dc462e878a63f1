import type { UnstoredCause } from "../../Cache.ts"
import type { Bound } from "../../store/Slot.ts"
import { currentSince, type Heard, heardNow, quietFromNow } from "./heard.ts"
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
  /** Set once it has been given something that may be stale or degraded. Nothing that is made from it is stored either. */
  keptOut: UnstoredCause | undefined = undefined
  /** False once it has been given something whose changes cannot be followed. */
  proven = true
  /** True once it rests on the error of a load that began before it asked, and so may have missed an earlier change. */
  onOldError = false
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
  /** By cache, the most stamps that it has inherited from one entry. */
  longest: Map<string, number> | undefined = undefined
  /** Those of work that is done for it and for others, such as a batch. */
  readonly shared: Set<Grounds> = new Set()
  /** Those of the values that it was given and that could not be stored, whose stamps do not tell what they rest on. */
  readonly sources: Array<Grounds> = []
  /** Each tells whether something that it has read is unchanged, as far as this process has heard. */
  private readonly checks: Array<() => boolean> = []
  /** Whether no change at all has been heard since these were made, and since they were last found current. */
  private readonly isQuiet = quietFromNow()
  isStillCurrent: (() => boolean) | undefined = undefined

  /** Makes `isCurrent` false once one of these keys has been heard to change after a moment, which is now by default. */
  follow(heard: Heard, keys: ReadonlyArray<string> | null, moment?: number): void {
    heard.begin()
    const since = moment ?? heardNow()
    let isCurrent: (() => boolean) | undefined
    this.checks.push(() => (isCurrent ??= currentSince([[heard, keys]], since))())
  }

  /** The same for any change at all, where it is not known what a value rested on. */
  followAll(): void {
    this.checks.push(this.isQuiet)
  }

  /** Whether this process has heard of no change of anything that an ended load relied on, through any depth. */
  isCurrent(): boolean {
    const all = new Set<Grounds>([this])
    for (const each of all) {
      if (each.isStillCurrent?.()) continue
      if (!each.checks.every((check) => check())) return false
      for (const other of [...each.shared, ...each.sources]) all.add(other)
    }
    const isQuiet = quietFromNow()
    for (const each of all) each.isStillCurrent = isQuiet
    return true
  }

  inherited(cache: string, count: number): void {
    this.longest ??= new Map()
    this.longest.set(cache, Math.max(count, this.longest.get(cache) ?? 0))
  }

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
      sum.keptOut ??= each.keptOut
      sum.proven &&= each.proven && each.unanswered.size === 0
      sum.onOldError ||= each.onOldError
      sum.apart ||= each.apart
      sum.bare ||= each.bare
      sum.bound(each)
      each.longest?.forEach((count, cache) => sum.inherited(cache, count))
      for (const tag of each.tags) sum.tags.add(tag)
      for (const [store, caches] of each.stamps) sum.takeAll(store, caches)
      for (const other of each.shared) all.add(other)
    }
    return sum
  }
}
