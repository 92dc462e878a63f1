import type * as Fiber from "effect/Fiber"
import type { UnstoredCause } from "../../Cache.ts"
import type { Load, Probe } from "../../Hooks.ts"
import { heardNow } from "../tags/heard.ts"
import type { Positions } from "../tags/tagLogs.ts"
import { type AsyncScope, blankScope } from "../runtime/host.ts"
import type { BareUses } from "./bareUses.ts"
import type { InnerErrors } from "./innerErrors.ts"
import { isBackground, type Kind } from "./kind.ts"
import type { LoadSpan } from "./loadSpan.ts"
import { Grounds } from "../tags/grounds.ts"
import { Shelf } from "./shelf.ts"
import type { SqlUse } from "./sqlUse.ts"

export interface Awaiting {
  readonly within: RunningLoad | undefined
  readonly kind?: Kind
  /** Whether `within` is known only from `AsyncLocalStorage`. It may then have set off a callback that it does not wait for. */
  readonly doubtful?: boolean
}

/** One run of the `load` hooks and the lookup. */
export class RunningLoad implements Load {
  readonly waiters: ReadonlySet<Awaiting>
  /** The mark at which it began. */
  readonly began: number
  readonly sqlUse: SqlUse
  /** How long the stamps that it takes must last. */
  readonly stampMs: number
  /** Where the tags' logs stood, and what this process had heard, before it began. */
  readonly positions: Positions
  readonly heardAt: number = heardNow()
  /** Those of its cache, and their count when it began. */
  bareUses: BareUses | undefined = undefined
  bareUsesBefore = 0
  /** The caller whose services it runs with, if any. */
  sponsor: (Awaiting & { readonly kind: Kind }) | undefined = undefined
  /** Whether it runs because the store did not answer. */
  storeDown = false
  inTransaction = false
  /** True once it is past its hooks, and the lookup itself has been called. */
  lookingUp = false
  timedOut = false
  /** True once it has ended or been told to stop: whoever joins later goes round again. */
  stopped = false
  /** True once its code has ended. What that left behind, such as a socket's callbacks, is no part of it. */
  ended = false
  /** True inside `Tags.untracked`. */
  untracked = false
  /** For the batch of a `Tags.resolver`: the loads that have a request in it. */
  requesters: ReadonlyArray<RunningLoad> | undefined = undefined
  /** What it has relied on. Most loads never need any. */
  grounds: Grounds | undefined = undefined
  /** Only where it runs for probes alone: those of the entries that it has got. */
  probes: Array<Probe> | undefined = undefined
  /** The mark at which this process first heard that the key had changed since the load began. */
  overtaken = Infinity
  startedAt = 0
  tookMs = 0
  /** For a call of `lookupMany`: stops it, and makes it again with the keys of these loads apart from the others. */
  part: ((loads: ReadonlyArray<RunningLoad>) => void) | undefined = undefined
  /** True once `part` has been called. All that it waits for is about to be given up. */
  parting = false
  /** The latest call of `lookupMany` that its key was in. */
  call: RunningLoad | undefined = undefined
  /** Where its gets find the values that could not be stored, and that shelf's `reuses` when it began. */
  private shelf: Shelf | undefined = undefined
  private reusesBefore = 0
  /** The addresses of its gets that have missed. */
  private misses: Set<string> | undefined = undefined
  /** For a call of `lookupMany`: the errors that its gets were given. */
  innerErrors: InnerErrors | undefined = undefined
  scope: AsyncScope = blankScope
  span: LoadSpan | undefined = undefined
  fiber: Fiber.Fiber<unknown, unknown> | undefined = undefined

  constructor(waiters: RunningLoad["waiters"], began: number, sqlUse: SqlUse, stampMs: number, positions: Positions) {
    this.waiters = waiters
    this.began = began
    this.sqlUse = sqlUse
    this.stampMs = stampMs
    this.positions = positions
    for (const { kind } of waiters) if (kind !== "probe") return
    this.probes = []
  }

  // The caller who set off a reload did not wait for it.
  get orphaned(): boolean {
    return this.sponsor !== undefined && (isBackground(this.sponsor.kind) || !this.waiters.has(this.sponsor))
  }

  get tracks(): boolean {
    return !this.untracked && !this.stopped
  }

  dependents(): ReadonlySet<RunningLoad> {
    const found = new Set<RunningLoad>([this])
    for (const load of found) {
      if (load.stopped) continue
      for (const { within } of load.waiters) if (within !== undefined) found.add(within)
    }
    return found
  }

  /**
   * Whether it can wait for a load without waiting for itself. Where only the sharing of a `lookupMany` call leads from the
   * one to the other, it can, as that call is then parted.
   */
  mayWaitFor(other: RunningLoad, waits: "all" | "certain"): boolean {
    if (other.call?.parting && !other.call.stopped) {
      lastSearch = undefined
      other.call.part!([other])
      return true
    }
    const links = linksBetween(this, other, waits)
    if (links.size === 0) return true
    for (const { part, waiters } of [...links].reverse()) {
      if (part === undefined) continue
      const linked = Array.from(waiters, ({ within }) => within!).filter((load) => links.has(load))
      if (linked.length === 0 || linked.length === waiters.size) continue
      part(linked)
      return this.mayWaitFor(other, waits)
    }
    return false
  }

  /** Takes the shelf of those who wait for it, if they all have the same. Otherwise it is an outermost load. */
  shareShelf(): void {
    let common: Shelf | undefined
    for (const waiter of this.waiters) {
      const shelf = shelfOf(waiter)
      if (shelf === undefined || shelf !== (common ??= shelf)) return
    }
    this.shelf = common
    this.reusesBefore = common?.reuses ?? 0
  }

  shelve(): Shelf {
    this.shelf ??= new Shelf(this)
    return this.shelf
  }

  /** From now on, the shelves of all who wait for it give nothing that has been heard to be out of date. */
  heedChanges(): void {
    for (const load of this.dependents()) load.shelve().heedsChanges = true
  }

  /** Notes a get that has missed. A lookup that asks for a key again may be waiting for it to change. */
  missed(address: string): void {
    this.misses ??= new Set()
    if (!this.misses.has(address)) this.misses.add(address)
    else if (!this.shelve().heedsChanges) this.heedChanges()
  }

  /** Whether it may have been given an answer that was loaded before it began. */
  get mayRestOnOlderLoad(): boolean {
    if (this.grounds?.onOldError) return true
    return this.shelf !== undefined && this.shelf.owner !== this && this.shelf.reuses > this.reusesBefore
  }

  dependsOnAnything(): boolean {
    const grounds = this.grounds?.gather()
    return grounds !== undefined && grounds.tags.size + grounds.stamps.size > 0
  }

  /** The loads whose values will rest on what it reads. */
  served(): Array<RunningLoad> {
    return this.tracks ? (this.requesters?.flatMap((load) => load.served()) ?? [this]) : []
  }

  keepOutOfStore(cause: UnstoredCause): void {
    this.ground().keptOut ??= cause
  }

  ground(): Grounds {
    this.grounds ??= new Grounds()
    return this.grounds
  }

  stop(): void {
    this.stopped = true
    this.span?.conclude()
    this.fiber?.interruptUnsafe()
  }
}

/** The shelf that a caller may use. A doubtful one may be working for somebody who began after its load did. */
export const shelfOf = ({ within, kind = "get", doubtful }: Awaiting): Shelf | undefined =>
  within?.tracks && kind === "get" && !doubtful ? within.shelve() : undefined

/**
 * All that waited for the load which last looked. No other can come to wait for it without looking too, so the keys of a
 * `getMany` need one search between them.
 */
let lastSearch: WeakMap<RunningLoad, ReadonlyMap<RunningLoad, unknown>> | undefined

/** The loads through which `outer` waits for `inner`, with those two, from the outside in. None if it does not. */
const linksBetween = (inner: RunningLoad, outer: RunningLoad, waits: "all" | "certain"): ReadonlySet<RunningLoad> => {
  if (lastSearch?.get(inner)?.has(outer) === false) return new Set()
  const awaitedBy = new Map<RunningLoad, Array<RunningLoad>>([[inner, []]])
  for (const load of awaitedBy.keys()) {
    if (load.stopped || load.parting || load === outer) continue
    for (const { within, doubtful } of load.waiters) {
      if (within === undefined || (doubtful && waits === "certain")) continue
      if (awaitedBy.get(within)?.push(load) === undefined) awaitedBy.set(within, [load])
    }
  }
  lastSearch = waits === "all" && !awaitedBy.has(outer) ? new WeakMap([[inner, awaitedBy]]) : undefined
  const links = new Set(awaitedBy.has(outer) ? [outer] : [])
  for (const load of links) for (const awaited of awaitedBy.get(load)!) links.add(awaited)
  return links
}

/** A load that does a part of the work of others, as a batch does. All that it relies on counts for each of them. */
export const onBehalfOf = (
  loads: readonly [RunningLoad, ...Array<RunningLoad>],
  tracks: boolean,
  doubtful = false,
): RunningLoad => {
  const [first] = loads
  const waiters = new Set(loads.map((within) => ({ within, doubtful })))
  const stampMs = loads.reduce((longest, load) => Math.max(longest, load.stampMs), 0)
  const shared = new RunningLoad(waiters, first.began, first.sqlUse, stampMs, first.positions)
  shared.untracked = !tracks || !loads.some((load) => load.tracks)
  shared.bareUses = shared.untracked ? undefined : first.bareUses
  shared.inTransaction = first.inTransaction
  if (loads.every((load) => load === first)) shared.innerErrors = first.innerErrors
  shared.probes = loads.find((load) => load.probes)?.probes
  for (const load of loads) if (!load.stopped) load.ground().shared.add(shared.ground())
  return shared
}
