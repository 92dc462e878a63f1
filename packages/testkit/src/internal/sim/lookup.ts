import { Strategy, Tags } from "@seawall/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import { identity } from "effect/Function"
import * as Request from "effect/Request"
import * as RequestResolver from "effect/RequestResolver"
import type { Lookup, Part } from "../../History.ts"
import type { CacheName, Load } from "../../Scenario.ts"
import type { Host, Inside } from "./host.ts"
import { errors, LookupError } from "./outcomes.ts"
import type { DatabaseError } from "./subject.ts"
import type { Open } from "./table.ts"
import { type Value, valueOf } from "./values.ts"
import { Asker } from "./tiers.ts"

type Restore = <A, E>(effect: Effect.Effect<A, E>) => Effect.Effect<A, E>

const inBareFiber: Restore = (effect) =>
  Effect.acquireUseRelease(
    Effect.map(Effect.context<never>(), (context) =>
      Effect.runForkWith(Context.omit(Strategy.CurrentLoad)(context))(effect),
    ),
    Fiber.join,
    Fiber.interrupt,
  )

interface Get extends Request.Request<Array<Part>, unknown> {
  readonly get: Effect.Effect<Array<Part>, unknown>
}

const Get = Request.of<Get>()

const makeResolver = () =>
  Tags.resolver(
    RequestResolver.make<Get>((entries) =>
      Effect.forEach(entries, (entry) => Request.completeEffect(entry, entry.request.get), {
        concurrency: "unbounded",
        discard: true,
      }),
    ),
  )

/** The source of one cache in one process. */
export class Lookups {
  private readonly host: Host
  private readonly name: CacheName
  private readonly suffix: string
  private readonly plans = new Map<string, Load>()
  private resolver: RequestResolver.RequestResolver<Get> | undefined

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
    const { loadMs = 0, lookup: behaviour, uses: planned = [], invalidates } = this.plans.get(key) ?? {}
    this.plans.set(key, { loadMs })
    const recipe = this.recipeOf(key)
    const uses = [...new Set([...(recipe?.uses ?? []), ...planned])].filter(
      (other) => this.name !== "first" || other !== key,
    )
    const record: Open<Lookup> = { node, key, began: world.loop.stamp() }
    if (asker && !(subject.sponsored && asker.cache === this.name && asker.keys.includes(key))) record.intruded = true
    const usesLater = recipe?.usesLater ?? []
    if (uses.length + usesLater.length > 0) record.uses = [...uses, ...usesLater]
    if (recipe?.tags?.length) record.tags = recipe.tags
    table.lookups.push(record)
    const version = table.read(key, replicaLagMs)
    const tags = this.readTags(key, replicaLagMs)
    const inside: Inside = this.name === "first" ? { within: key } : { withinOuter: key }
    return {
      key,
      record,
      recipe,
      inside,
      loadMs,
      behaviour,
      uses,
      usesLater,
      invalidates,
      version,
      tags,
      inner: [] as Array<Part>,
    }
  }

  /** Gets some keys for a row, and adds the answers to its `inner`. */
  private getInner({ record, recipe, inside, inner }: ReturnType<Lookups["begin"]>, uses: ReadonlyArray<string>) {
    const { bare, resolver } = this.host.world.scenario
    const ask = (keys: ReadonlyArray<string>) => {
      const get = this.host.site("first").nestedGet(keys, inside)
      if (resolver && this.name === "second") return Effect.request(Get({ get }), (this.resolver ??= makeResolver()))
      return bare ? inBareFiber(get) : get
    }
    return Effect.forEach(recipe?.together ? [uses] : uses.map((other) => [other]), (keys) =>
      Effect.matchEffect(ask(keys), {
        onSuccess: (parts) => Effect.succeed(inner.push(...parts)),
        onFailure: (error) => {
          const parts = recipe?.goesOn && keys.length === 1 && error instanceof LookupError && error.read.get(keys[0]!)
          if (!parts) return Effect.fail(errors.lookup)
          record.wentOn = true
          return Effect.succeed(inner.push(...parts))
        },
      }),
    )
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
    const stoppable = !rows.some(({ behaviour, invalidates }) => behaviour === "unstoppable" || invalidates)
    for (const { record } of rows) record.stoppable = stoppable
    if (subject.batched) for (const { record } of rows) record.batch = world.tables[this.name].lookups.length

    const apart: Restore = world.scenario.bare ? inBareFiber : identity
    const gets = (field: "uses" | "usesLater") =>
      rows.flatMap((row) => (row[field].length > 0 ? restore(this.getInner(row, row[field])) : []))
    const added = world.scenario.tagsFunction ? [] : rows.flatMap(({ record }) => record.tags ?? [])
    const steps: Array<Effect.Effect<unknown, DatabaseError>> = [
      ...gets("uses"),
      ...(loadMs === 0 ? [] : [stoppable ? restore(Effect.sleep(loadMs)) : Effect.sleep(loadMs)]),
      ...rows.flatMap(({ invalidates: key, inside }) =>
        key ? apart(host.site("first").nestedChange(key, inside)) : [],
      ),
      ...gets("usesLater"),
      ...(added.length > 0 ? [apart(Tags.add(...added))] : []),
    ]
    const values = Effect.flatMap(Effect.all(steps, { discard: true }), () => {
      if (rows.some(({ behaviour }) => behaviour === "fails")) {
        const error = new LookupError()
        for (const { key, version, tags, inner } of rows)
          error.read.set(key, [{ key, answer: version ?? "absent" }, ...tags, ...inner])
        return Effect.fail(error)
      }
      if (subject.sponsored && asker?.hasLeft()) return Effect.fail(errors.orphaned)
      return Effect.succeed(
        rows.map(({ key, version, tags, inner }) => valueOf(key, version, this.suffix, tags, inner)),
      )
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
