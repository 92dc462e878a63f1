import { Bloom, Protocol, type RecordStore, Store } from "@seawall/core"
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import type { StoreEvent } from "../../History.ts"
import { type Backend, makeBackend } from "../records.ts"
import { EPOCH_MS } from "./loop.ts"
import type { World } from "./world.ts"

interface Undo {
  readonly time: number
  readonly cache: string
  readonly key: string
  readonly state: Protocol.State
}

const keepingRecords = (): RecordStore.Records => {
  const caches = new Map<string, Map<string, Protocol.State>>()
  const table = (cache: string) => caches.get(cache) ?? caches.set(cache, new Map()).get(cache)!
  return {
    get: (cache, key) => Effect.sync(() => table(cache).get(key) ?? {}),
    keys: (cache) => Effect.sync(() => [...table(cache).keys()]),
    modify: (cache, key, f) =>
      Effect.sync(() => {
        const result = f(table(cache).get(key) ?? {})
        table(cache).set(key, result.state)
        return result
      }),
  }
}

/** The store that all the nodes of a run share. */
export class Server {
  /** Each time that it went back, and to when. */
  readonly losses: Array<{ readonly at: number; readonly backTo: number }> = []
  /** Whether no node has dealt with the latest loss yet. */
  doubted = false
  /** What it did, for each namespace. Keys are given by their texts. */
  readonly events: Map<string, Array<StoreEvent>> = new Map()
  private readonly world: World
  private readonly backend: Backend
  private records!: RecordStore.Records
  private readonly undo: Array<Undo> = []
  private readonly caches = new Set<string>()
  private readonly namespaces = new Map<string, Store.Namespace>()
  private readonly leases = new Map<string, Protocol.Lease | undefined>()
  private readonly fork

  constructor(world: World) {
    this.world = world
    this.fork = Effect.runForkWith(world.host.context)
    // A store may drop a record that has expired, or keep it. The protocol must be right on both.
    const keepsExpired = (world.scenario.seed ?? 0) % 2 === 1
    const backend = makeBackend(
      (records) => this.journaled((this.records = keepsExpired ? keepingRecords() : records)),
      // Only a store that is not immediate trims its logs.
      world.scenario.limits === undefined,
    )
    this.backend = Effect.runSync(this.fork(Scope.provide(backend, Scope.makeUnsafe())).pollUnsafe()!)
  }

  /** Runs a call on the store's own clock, whatever becomes of the node that sent it. */
  serve<A, E>(call: Effect.Effect<A, E>, done: (exit: Exit.Exit<A, E>) => void = () => {}): void {
    this.fork(call).addObserver(done)
  }

  /** Opens a namespace, and tells `onOwner` of each name under which it claims. */
  open(cache: string, node: string, onEvent: (event: Store.FeedEvent) => void, onOwner: (owner: string) => void) {
    this.caches.add(cache)
    const { seen, loop, scenario } = this.world
    const events = this.events.get(cache) ?? this.events.set(cache, []).get(cache)!
    const note = (operation: StoreEvent["operation"], key: string | undefined, reply: StoreEvent["reply"]) =>
      void events.push({ at: loop.stamp(), node, operation, key, reply })
    const observe = (operation: Protocol.Operation) => {
      if (operation._tag === "Claim") onOwner(operation.owner)
      else if ("number" in operation) seen.lostLease ||= this.lease(cache, operation.key)?.number !== operation.number
    }
    return Effect.map(
      Effect.tap(this.backend.store.open(cache, onEvent), (namespace) =>
        Effect.sync(() => this.namespaces.set(cache, namespace)),
      ),
      (namespace): Store.Namespace => ({
        ...namespace,
        // A store may add a key to the filter in the step that changes it, or need a call for each.
        filter: { ...namespace.filter, addsWithChanges: () => (scenario.seed ?? 0) % 3 === 2 },
        clear: Effect.map(namespace.clear, () => note("clear", undefined, "Accepted")),
        apply: (operations) =>
          Effect.suspend(() => {
            operations.forEach(observe)
            const adds = operations.flatMap((operation) => ("add" in operation && operation.add) || [])
            const applied = adds.reduce(
              (rest, { key, holdMs }) => Effect.andThen(namespace.filter.add([key], holdMs), rest),
              namespace.apply(operations),
            )
            return Effect.map(applied, (replies) => {
              replies.forEach(({ _tag }, index) => {
                seen.handOff ||= _tag === "HandedOff"
                if (_tag !== "StoreError") note(operations[index]!._tag, operations[index]!.key, _tag)
              })
              return replies
            })
          }),
      }),
    )
  }

  holdsLease(owners: ReadonlySet<string>): boolean {
    return [...this.leases.values()].some((lease) => this.isLive(lease) && owners.has(lease!.owner))
  }

  evict(key: string, part: "entry" | "all"): void {
    for (const cache of this.caches) if (cache !== Store.TAGS) this.evictIn(cache, key, part)
  }

  evictIn(cache: string, key: string, part: "entry" | "all"): void {
    this.serve(
      this.records.modify(cache, key, (state) => ({ state: part === "all" ? {} : { ...state, entry: undefined } })),
    )
    if (part === "all") this.leases.delete(JSON.stringify([cache, key]))
  }

  evictFilter(): void {
    for (const cache of this.caches) this.backend.store.evictFilter(cache)
  }

  /** Undoes the changes of the last `millis`, as a replica or a snapshot that old would. Filters are never kept. */
  rollBack(millis: number): void {
    const { now } = this.world.loop
    this.losses.push({ at: now, backTo: now - millis })
    this.doubted = true
    this.evictFilter()
    while ((this.undo.at(-1)?.time ?? -Infinity) >= this.world.loop.now - millis) {
      const { cache, key, state } = this.undo.pop()!
      this.leases.set(JSON.stringify([cache, key]), state.lease)
      this.serve(this.records.modify(cache, key, () => ({ state })))
    }
  }

  /** Drops every entry and hand-off, or those of one cache, and voids the leases. */
  dropAll(only?: string): void {
    for (const id of Array.from(this.leases.keys())) {
      const [cache, key] = JSON.parse(id) as [string, string]
      if (cache !== (only ?? cache)) continue
      const dropped = (state: Protocol.State) => ({
        ...Protocol.withoutEntry(Protocol.voidLease(state)),
        handoff: undefined,
      })
      this.serve(this.journaled(this.records).modify(cache, key, (state) => ({ state: dropped(state) })))
    }
  }

  /** Invalidates a key again, or without one clears its cache. */
  changeAgain(cache: string, key: string | undefined): void {
    const { apply, clear, filter } = this.namespaces.get(cache)!
    if (key === undefined) {
      this.dropAll(cache)
      return this.serve(clear)
    }
    this.serve(filter.add([Bloom.fingerprint(key)], 0))
    this.serve(apply([{ _tag: "Invalidate", key, intent: undefined }]))
  }

  private isLive(lease: Protocol.Lease | undefined): boolean {
    return lease !== undefined && lease.expiresAt > EPOCH_MS + this.world.loop.now
  }

  private lease(cache: string, key: string): Protocol.Lease | undefined {
    const lease = this.leases.get(JSON.stringify([cache, key]))
    return this.isLive(lease) ? lease : undefined
  }

  private journaled(records: RecordStore.Records): RecordStore.Records {
    return {
      get: records.get,
      // A real store lists keys in many steps, so other calls get in between the passes of a clear.
      keys: (cache) => Effect.tap(records.keys(cache), () => Effect.sleep(this.world.leg())),
      modify: (cache, key, f) =>
        records.modify(cache, key, (state) => {
          const result = f(state)
          this.undo.push({ time: this.world.loop.now, cache, key, state })
          this.leases.set(JSON.stringify([cache, key]), result.state.lease)
          return result
        }),
    }
  }
}
