import type { Store } from "@seawall/core"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import type { Call, Outcome, Part } from "../../History.ts"
import type { CacheName } from "../../Scenario.ts"
import type { Host, Inside } from "./host.ts"
import { Lookups } from "./lookup.ts"
import { outcomeOf } from "./outcomes.ts"
import type { Built } from "./subject.ts"
import type { Table } from "./table.ts"
import { suffixOf, parse, strayText, type Value } from "./values.ts"
import { Asker } from "./tiers.ts"

type Read = Extract<Outcome, { readonly _tag: "Success" }>

/** One cache in one process, with its reads and its lookup. */
export class Site {
  readonly name: CacheName
  readonly table: Table
  readonly suffix: string
  /** When the store was last asked for each key, by its text. */
  readonly askedAt: Map<string, number> = new Map()
  readonly lookups: Lookups
  built!: Built
  private readonly host: Host
  private readonly upgraded: boolean

  constructor(host: Host, name: CacheName) {
    this.host = host
    this.name = name
    this.table = host.world.tables[name]
    this.upgraded = host.world.scenario.upgraded?.includes(host.node) ?? false
    this.suffix = suffixOf(name, this.upgraded)
    this.lookups = new Lookups(host, name, this.suffix)
  }

  build(store: Store.Service): Effect.Effect<unknown, never, Scope.Scope> {
    const { name, upgraded, table } = this
    const { scenario } = this.host.world
    const withWriter = scenario.steps.some((step) => "writer" in step && step.writer && step.node === this.host.node)
    // It reads first and then takes its time, which leaves the most room for a write to overtake it.
    const scan = Effect.suspend(() => Effect.as(Effect.sleep(scenario.scanMs ?? 0), table.keys()))
    const blueprint = {
      name,
      scenario,
      upgraded,
      withWriter,
      scan,
      lookup: (keys: ReadonlyArray<string>) => this.lookups.run(keys),
    }
    return Effect.map(this.host.subject.build(blueprint, store), (built) => (this.built = built))
  }

  read(
    member: "get" | "getMany" | "getSuccess" | "refresh",
    keys: ReadonlyArray<string>,
    hasLeft: () => boolean,
  ): Effect.Effect<Read, unknown> {
    const { cache, idOf } = this.built
    const { keyOf } = this.host.subject.naming
    const began = this.host.world.loop.stamp()
    const asker: Asker = { cache: this.name, keys, tiers: new Map(), hasLeft }
    const values: Effect.Effect<ReadonlyArray<Value>, unknown> = member === "getMany"
      ? cache.getMany(keys.map(keyOf))
      : member === "getSuccess"
        ? Effect.map(cache.getSuccess(keyOf(keys[0]!)), Option.toArray)
        : Effect.map(cache[member](keyOf(keys[0]!)), (one) => [one])
    const tierOf = (key: string) =>
      member === "refresh"
        ? "load"
        : (asker.tiers.get(key) ?? (this.askedAt.get(idOf(key))! > began ? "store" : "local"))
    return Effect.map(Effect.provideService(values, Asker, asker), (values) => {
      const answered = keys.slice(0, values.length)
      const tiers = answered.map(tierOf)
      const parsed = answered.map((key, index) =>
        tiers[index] === "fallback"
          ? { answer: "degraded" as const, parts: [] }
          : parse(key, this.suffix, values[index]!),
      )
      const parts = parsed.map(({ parts }) => parts)
      const answers = parsed.map(({ answer }) => answer)
      const strays = answers.includes("unknown") && {
        strays: answered.map((key, index) =>
          answers[index] === "unknown" ? strayText(key, this.suffix, values[index]!) : "",
        ),
      }
      return { _tag: "Success", answers, tiers, ...(parts.some(({ length }) => length > 0) && { parts }), ...strays }
    })
  }

  /** A get inside a lookup. Gives all that its value is made of. */
  nestedGet(keys: ReadonlyArray<string>, inside: Inside): Effect.Effect<Array<Part>, unknown> {
    const member = keys.length > 1 ? "getMany" : "get"
    return Effect.map(
      this.nested({ member, keys, ...inside }, () => this.read(member, keys, () => false)),
      ({ answers, parts }) =>
        keys.flatMap((key, index) => [{ key, answer: answers![index]! }, ...(parts?.[index] ?? [])]),
    )
  }

  /** A lookup changes a row and invalidates its key. It goes on whatever the store says. */
  nestedChange(key: string, inside: Inside): Effect.Effect<void> {
    const { node, subject } = this.host
    const invalidate = Effect.as(this.built.cache.invalidate(subject.naming.keyOf(key)), { _tag: "Success" } as const)
    return Effect.suspend(() => {
      this.table.edit(key, false, node)
      return Effect.ignore(this.nested({ member: "invalidate", keys: [key], ...inside }, () => invalidate))
    })
  }

  /** It is a call like any other, whose caller is a lookup. */
  private nested(call: Omit<Call, "node" | "began">, make: () => Effect.Effect<Read, unknown>) {
    return Effect.suspend(() => {
      const { host } = this
      const record = this.table.begin({ node: host.node, nested: true, ...call })
      return Effect.onExit(make(), (exit) =>
        Effect.sync(() => {
          record.ended = host.world.loop.stamp()
          // Closing sends away all who wait, and the lookup with them.
          record.outcome = outcomeOf(host.closing && Exit.isFailure(exit) ? Exit.interrupt() : exit, true)
          if (record.outcome._tag === "Interrupted") record.stoppedBy = host.world.loop.origin
        }),
      )
    })
  }
}
