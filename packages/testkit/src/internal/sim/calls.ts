import { CacheWriter, type Store } from "@seawall/core"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Call, Outcome } from "../../History.ts"
import type { CacheName, CallStep, Mutation, Transaction } from "../../Scenario.ts"
import type { Process } from "./loop.ts"
import { errors, outcomeOf } from "./outcomes.ts"
import { type Host, Site } from "./site.ts"
import { type DatabaseError, NAMESPACES, type Prepared } from "./subject.ts"
import { valueOf } from "./values.ts"
import { watchingReads } from "./witness.ts"
import type { Open, World } from "./world.ts"

/** A version that no row reaches: what a transaction sets before its COMMIT must never be read. */
const UNCOMMITTED = 999_999

/** A call as one cache's history has it. A transaction may be in both. */
interface Entry {
  readonly site: Site
  readonly record: Open<Call>
}

const EDITS_FIRST: ReadonlyArray<CallStep["do"]> = ["invalidate", "invalidateMany", "invalidateAll", "expire", "set"]
const done = Effect.as<Outcome>({ _tag: "Success" })

/** The application in one process: it makes the scenario's calls, talks to the database, and records both. */
export class Application implements Host {
  /** For each call that is under way, the way to cancel it. */
  readonly running: Set<() => void> = new Set()
  readonly world: World
  readonly subject: Prepared
  readonly node: string
  closing = false
  private readonly process: Process
  private readonly sites: ReadonlyArray<Site>

  constructor(world: World, subject: Prepared, process: Process, node: string, caches: ReadonlyArray<CacheName>) {
    this.world = world
    this.subject = subject
    this.process = process
    this.node = node
    this.sites = caches.map((name) => new Site(this, name))
  }

  site(name: CacheName): Site {
    return this.sites.find((site) => site.name === name)!
  }

  build(connection: Store.Service): Effect.Effect<void, never, Scope.Scope> {
    const store = watchingReads(this.subject.wrapStore(connection), (namespace, id) =>
      this.sites.find(({ name }) => NAMESPACES[name] === namespace)?.askedAt.set(id, this.world.loop.stamp()),
    )
    return Effect.andThen(
      Effect.forEach(this.sites, (site) => site.build(store)),
      Effect.addFinalizer(() => Effect.sync(() => (this.closing = true))),
    )
  }

  call(step: CallStep, onEnd: () => void): void {
    const { world, process } = this
    const sites = step.do === "transaction" && step.both ? this.sites : [this.site(step.cache ?? "first")]
    const entries = sites.map((site) => ({ site, record: this.begin(site, step) }))
    let cancelled = false
    const perform = Effect.suspend(() => this.perform(step, entries, () => cancelled))
    const fiber = Effect.runForkWith(process.context)(perform)
    const cancel = () => {
      cancelled ||= fiber.pollUnsafe() === undefined
      fiber.interruptUnsafe()
    }
    this.running.add(cancel)
    if (step.cancelAfter !== undefined) process.after(step.cancelAfter, cancel)
    fiber.addObserver((exit) => {
      for (const { record } of entries) {
        record.ended = world.loop.stamp()
        record.outcome = outcomeOf(exit, cancelled)
      }
      this.running.delete(cancel)
      onEnd()
    })
  }

  private begin({ table }: Site, step: CallStep): Open<Call> {
    const { node } = this
    const deletes = "deletes" in step && step.deletes
    const versions = EDITS_FIRST.includes(step.do) ? step.keys.map((key) => table.edit(key, deletes, node)) : undefined
    return table.begin({
      node,
      member: step.do,
      keys: step.do === "invalidateAll" ? [] : step.keys,
      versions: step.do === "set" ? versions : undefined,
      ...(step.do === "transaction" && { via: step.via ?? "invalidate" }),
    })
  }

  private perform(
    step: CallStep,
    entries: ReadonlyArray<Entry>,
    hasLeft: () => boolean,
  ): Effect.Effect<Outcome, unknown> {
    const { site } = entries[0]!
    const keys = step.keys.map(this.subject.naming.keyOf)
    const writer = "writer" in step && step.writer ? site.built.writer : site.built.cache
    switch (step.do) {
      case "get":
      case "getMany":
      case "refresh":
        site.plan(step.keys, step)
        return site.read(step.do, step.keys, hasLeft)
      case "write":
      case "writeMany": {
        const options = { onStoreDown: step.proceeds ? "proceed" : "fail" } as const
        const mutation = this.mutate(step, entries)
        return done(
          step.do === "write" ? writer.write(keys[0]!, mutation, options) : writer.writeMany(keys, mutation, options),
        )
      }
      case "invalidate":
      case "expire":
        return done(writer[step.do](keys[0]!))
      case "invalidateMany":
        return done(writer.invalidateMany(keys))
      case "invalidateAll":
        return done(writer.invalidateAll)
      case "set":
        return done(site.built.cache.set(keys[0]!, valueOf(step.keys[0]!, site.table.read(step.keys[0]!), site.mark)))
      case "transaction": {
        const tell = Effect.forEach(entries, ({ site }) => this.tell(site, step.keys, step))
        return done(CacheWriter.transaction(Effect.andThen(tell, this.mutate(step, entries))))
      }
    }
  }

  /** What a transaction tells one cache before it commits. */
  private tell(
    { built: { cache }, mark }: Site,
    names: ReadonlyArray<string>,
    { via = "invalidate", gapMs = 0 }: Transaction,
  ) {
    const { keyOf } = this.subject.naming
    const calls =
      via === "invalidateAll"
        ? [cache.invalidateAll]
        : via === "invalidateMany"
          ? [cache.invalidateMany(names.map(keyOf))]
          : names.map((name) => {
              if (via === "write") return cache.write(keyOf(name), Effect.void)
              return via === "set" ? cache.set(keyOf(name), valueOf(name, UNCOMMITTED, mark)) : cache[via](keyOf(name))
            })
    return Effect.forEach(calls, (call) => Effect.andThen(call, Effect.sleep(gapMs)))
  }

  /** The query runs in the database, so it lands even if its node has died or frozen. */
  private mutate({ mutationMs = 0, mutation, deletes }: Mutation, entries: ReadonlyArray<Entry>) {
    const { world, process, node } = this
    return Effect.callback<void, DatabaseError>((resume) => {
      if (mutation !== undefined) process.after(mutationMs >> 1, () => resume(Effect.fail(errors.mutation)))
      if (mutation === "fails") return
      world.host.after(mutationMs, () => {
        for (const { site, record } of entries)
          record.versions = record.keys.map((key) => site.table.edit(key, deletes, node))
        if (mutation === undefined) process.after(mutationMs >> 2, () => resume(Effect.void))
      })
    })
  }
}
