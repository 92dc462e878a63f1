import type { Store } from "@seawall/core"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Scope from "effect/Scope"
import type { Lookup, Outcome, Part } from "../../History.ts"
import type { CacheName, Load } from "../../Scenario.ts"
import { errors, outcomeOf } from "./outcomes.ts"
import type { Built, DatabaseError, Prepared } from "./subject.ts"
import type { Open, Table } from "./table.ts"
import { markOf, parse, type Value, valueOf } from "./values.ts"
import { Asker } from "./witness.ts"
import type { World } from "./world.ts"

/** What the caches of one process share. */
export interface Host {
  readonly world: World
  readonly subject: Prepared
  readonly node: string
  /** True once its scope has begun to close. */
  readonly closing: boolean
  readonly site: (name: CacheName) => Site
}

type Read = Extract<Outcome, { readonly _tag: "Success" }>

/** One cache in one process, with its reads and its lookup. */
export class Site {
  readonly name: CacheName
  readonly table: Table
  readonly mark: string
  /** When the store was last asked for each key, by its text. */
  readonly askedAt: Map<string, number> = new Map()
  built!: Built
  private readonly host: Host
  private readonly upgraded: boolean
  private readonly plans = new Map<string, Load>()

  constructor(host: Host, name: CacheName) {
    this.host = host
    this.name = name
    this.table = host.world.tables[name]
    this.upgraded = host.world.scenario.upgraded?.includes(host.node) ?? false
    this.mark = markOf(name, this.upgraded)
  }

  build(store: Store.Service): Effect.Effect<unknown, never, Scope.Scope> {
    const { name, upgraded, table } = this
    const { scenario } = this.host.world
    const withWriter = scenario.steps.some((step) => "writer" in step && step.writer && step.node === this.host.node)
    // It reads first and then takes its time, which leaves the most room for a write to overtake it.
    const scan = Effect.suspend(() => Effect.as(Effect.sleep(scenario.scanMs ?? 0), table.keys()))
    const blueprint = { name, scenario, upgraded, withWriter, scan, lookup: (key: string) => this.lookup(key) }
    return Effect.map(this.host.subject.build(blueprint, store), (built) => (this.built = built))
  }

  /** Says how the next lookup of each key behaves. Later ones take as long, and do nothing else. */
  plan(keys: ReadonlyArray<string>, load: Load): void {
    for (const key of keys) this.plans.set(key, load)
  }

  read(
    member: "get" | "getMany" | "refresh",
    keys: ReadonlyArray<string>,
    hasLeft: () => boolean,
  ): Effect.Effect<Read, unknown> {
    const { cache, idOf } = this.built
    const { keyOf } = this.host.subject.naming
    const began = this.host.world.loop.stamp()
    const asker: Asker = { cache: this.name, keys, tiers: new Map(), hasLeft }
    const values =
      member === "getMany" ? cache.getMany(keys.map(keyOf)) : Effect.map(cache[member](keyOf(keys[0]!)), (one) => [one])
    const tierOf = (key: string) =>
      member === "refresh"
        ? "load"
        : (asker.tiers.get(key) ?? (this.askedAt.get(idOf(key))! > began ? "store" : "local"))
    return Effect.map(Effect.provideService(values, Asker, asker), (values) => {
      const tiers = keys.map(tierOf)
      const parsed = keys.map((key, index) =>
        tiers[index] === "fallback"
          ? { answer: "degraded" as const, parts: [] }
          : parse(key, this.mark, values[index]!),
      )
      const parts = parsed.map(({ parts }) => parts)
      const answers = parsed.map(({ answer }) => answer)
      return { _tag: "Success", answers, tiers, ...(parts.some(({ length }) => length > 0) && { parts }) }
    })
  }

  /** A get inside a lookup. It is a call like any other, whose caller is that lookup. */
  nestedGet(key: string, within: string | undefined): Effect.Effect<Part, DatabaseError> {
    return Effect.suspend(() => {
      const { host } = this
      const record = this.table.begin({ node: host.node, member: "get", keys: [key], nested: true, within })
      return this.read("get", [key], () => false).pipe(
        Effect.onExit((exit) =>
          Effect.sync(() => {
            record.ended = host.world.loop.stamp()
            // Closing sends away all who wait, and the lookup with them.
            record.outcome = outcomeOf(host.closing && Exit.isFailure(exit) ? Exit.interrupt() : exit, true)
          }),
        ),
        Effect.mapBoth({ onFailure: () => errors.lookup, onSuccess: ({ answers }) => ({ key, answer: answers![0]! }) }),
      )
    })
  }

  /** Reads the row, then gets what it uses, and then takes its time. */
  private lookup(key: string): Effect.Effect<Value, DatabaseError> {
    const { world, node, subject } = this.host
    const run = (restore: <A, E>(effect: Effect.Effect<A, E>) => Effect.Effect<A, E>, asker: Asker | undefined) => {
      const { loadMs = 0, lookup: behaviour, uses = [] } = this.plans.get(key) ?? {}
      this.plans.set(key, { loadMs })
      const record: Open<Lookup> = { node, key, stoppable: behaviour !== "unstoppable", began: world.loop.stamp() }
      if (asker && !(subject.sponsored && asker.cache === this.name && asker.keys.includes(key))) record.intruded = true
      this.table.lookups.push(record)
      const version = this.table.read(key)
      const inner = this.name === "first" ? uses.filter((other) => other !== key) : uses
      const parts = restore(
        Effect.forEach(inner, (other) =>
          this.host.site("first").nestedGet(other, this.name === "first" ? key : undefined),
        ),
      )
      const wait =
        loadMs === 0 ? Effect.void : behaviour === "unstoppable" ? Effect.sleep(loadMs) : restore(Effect.sleep(loadMs))
      const value = Effect.flatMap(inner.length > 0 ? Effect.tap(parts, wait) : Effect.as(wait, []), (parts) => {
        if (behaviour === "fails") return Effect.fail(errors.lookup)
        if (subject.sponsored && asker?.hasLeft()) return Effect.fail(errors.orphaned)
        return Effect.succeed(valueOf(key, version, this.mark, parts))
      })
      return Effect.flatMap(Effect.exit(value), (exit) => {
        record.ended = world.loop.stamp()
        record.result = Exit.isSuccess(exit)
          ? (version ?? "absent")
          : Exit.hasInterrupts(exit)
            ? "interrupted"
            : "failed"
        return exit
      })
    }
    return Effect.flatMap(Asker, (asker) => Effect.uninterruptibleMask((restore) => run(restore, asker)))
  }
}
