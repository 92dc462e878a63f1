import { Strategy, Tags } from "@seawall/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import { identity } from "effect/Function"
import type { Lookup, Part } from "../../History.ts"
import type { CacheName, Load } from "../../Scenario.ts"
import type { Host } from "./host.ts"
import { errors } from "./outcomes.ts"
import type { DatabaseError } from "./subject.ts"
import type { Open } from "./table.ts"
import { type Value, valueOf } from "./values.ts"
import { Asker } from "./tiers.ts"

type Restore = <A, E>(effect: Effect.Effect<A, E>) => Effect.Effect<A, E>

const NO_PARTS = Effect.succeed<ReadonlyArray<ReadonlyArray<Part>>>([])

const inBareFiber: Restore = (effect) =>
  Effect.acquireUseRelease(
    Effect.map(Effect.context<never>(), (context) =>
      Effect.runForkWith(Context.omit(Strategy.CurrentLoad)(context))(effect),
    ),
    Fiber.join,
    Fiber.interrupt,
  )

/** The source of one cache in one process. */
export class Lookups {
  private readonly host: Host
  private readonly name: CacheName
  private readonly suffix: string
  private readonly plans = new Map<string, Load>()

  constructor(host: Host, name: CacheName, suffix: string) {
    this.host = host
    this.name = name
    this.suffix = suffix
  }

  /** Says how the next lookup of each key behaves. Later ones take as long, and only follow their recipe. */
  plan(keys: ReadonlyArray<string>, load: Load): void {
    for (const key of keys) this.plans.set(key, load)
  }

  /** The rows of a key's tags, as they were `lagMs` ago. */
  readTags(key: string, lagMs?: number): Array<Part> {
    const { tags } = this.host.world.tables
    return (this.recipeOf(key)?.tags ?? []).map((key) => ({
      key,
      answer: tags.read(key, lagMs) ?? "absent",
      tag: true,
    }))
  }

  /** One call of the source. It is as slow as its slowest key, and fails if any does. */
  run(keys: ReadonlyArray<string>): Effect.Effect<Array<Value>, DatabaseError> {
    return Effect.flatMap(Asker, (asker) => Effect.uninterruptibleMask((restore) => this.call(keys, asker, restore)))
  }

  private recipeOf(key: string) {
    return this.host.world.scenario.recipes?.find((each) => each.key === key && (each.cache ?? "first") === this.name)
  }

  private begin(key: string, asker: Asker | undefined) {
    const { world, node, subject } = this.host
    const { replicaLagMs } = world.scenario
    const table = world.tables[this.name]
    const { loadMs = 0, lookup: behaviour, uses: planned = [] } = this.plans.get(key) ?? {}
    this.plans.set(key, { loadMs })
    const recipe = this.recipeOf(key)
    const uses = [...new Set([...(recipe?.uses ?? []), ...planned])].filter(
      (other) => this.name !== "first" || other !== key,
    )
    const record: Open<Lookup> = { node, key, began: world.loop.stamp() }
    if (asker && !(subject.sponsored && asker.cache === this.name && asker.keys.includes(key))) record.intruded = true
    if (uses.length > 0) record.uses = uses
    if (recipe?.tags?.length) record.tags = recipe.tags
    table.lookups.push(record)
    const version = table.read(key, replicaLagMs)
    return { key, record, loadMs, behaviour, uses, version, tags: this.readTags(key, replicaLagMs) }
  }

  /** Reads the rows, then gets what they use, then takes its time, and only then reveals their tags. */
  private call(keys: ReadonlyArray<string>, asker: Asker | undefined, restore: Restore) {
    const { host } = this
    const { world, subject } = host
    const rows = keys.map((key) => this.begin(key, asker))
    // A key that fails a batch fails its retries too, until it is asked for alone.
    for (const { key, loadMs, behaviour } of rows)
      if (behaviour === "fails" && rows.length > 1) this.plans.set(key, { loadMs, lookup: behaviour })
    const loadMs = Math.max(...rows.map((row) => row.loadMs))
    const stoppable = !rows.some(({ behaviour }) => behaviour === "unstoppable")
    for (const { record } of rows) record.stoppable = stoppable
    if (subject.batched) for (const { record } of rows) record.batch = world.tables[this.name].lookups.length

    const apart: Restore = world.scenario.bare ? inBareFiber : identity
    const getInner = ({ key, uses }: (typeof rows)[number]) =>
      Effect.map(
        Effect.forEach(
          this.recipeOf(key)?.together && uses.length > 0 ? [uses] : uses.map((other) => [other]),
          (others) =>
            apart(host.site("first").nestedGet(others, this.name === "first" ? { within: key } : { withinOuter: key })),
        ),
        (parts) => parts.flat(),
      )
    const inner = rows.some(({ uses }) => uses.length > 0) ? restore(Effect.forEach(rows, getInner)) : NO_PARTS
    const wait = loadMs === 0 ? Effect.void : stoppable ? restore(Effect.sleep(loadMs)) : Effect.sleep(loadMs)
    const values = Effect.flatMap(Effect.tap(inner, wait), (inner) => {
      if (rows.some(({ behaviour }) => behaviour === "fails")) return Effect.fail(errors.lookup)
      if (subject.sponsored && asker?.hasLeft()) return Effect.fail(errors.orphaned)
      const values = rows.map(({ key, version, tags }, index) => valueOf(key, version, this.suffix, tags, inner[index]))
      const added = world.scenario.tagsFunction ? [] : rows.flatMap(({ record }) => record.tags ?? [])
      return added.length > 0 ? Effect.as(apart(Tags.add(...added)), values) : Effect.succeed(values)
    })
    return Effect.flatMap(Effect.exit(values), (exit) => {
      for (const { record, version } of rows) {
        record.ended = world.loop.stamp()
        record.result = Exit.isSuccess(exit)
          ? (version ?? "absent")
          : Exit.hasInterrupts(exit)
            ? "interrupted"
            : "failed"
        if (record.result === "interrupted") record.stoppedBy = world.loop.origin
      }
      return exit
    })
  }
}
