import { CacheStore, CacheWriter, Options, type Store, Tags } from "@seawall/core"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Scope from "effect/Scope"
import type { Call, Outcome } from "../../History.ts"
import type { CacheName, CallStep, Mutation, Target, Transaction } from "../../Scenario.ts"
import type { Process } from "./loop.ts"
import { errors, outcomeOf } from "./outcomes.ts"
import type { Host } from "./host.ts"
import { Site } from "./site.ts"
import { type Built, type DatabaseError, NAMESPACES, type Prepared } from "./subject.ts"
import type { Table } from "./table.ts"
import { valueOf } from "./values.ts"
import { reportingReads } from "./tiers.ts"
import type { Open, World } from "./world.ts"

/** A version that no row reaches: what a transaction sets before its COMMIT must never be read. */
const UNCOMMITTED = 999_999

/** A call as the history of one cache, or of the tags, has it. A transaction may be in two. */
interface Entry {
  readonly target: Target
  readonly table: Table
  readonly record: Open<Call>
}

const EDITS_FIRST: ReadonlyArray<CallStep["do"]> = ["invalidate", "invalidateMany", "invalidateAll", "expire", "set"]
const TAG_MEMBERS = ["write", "writeMany", "invalidate", "invalidateMany", "invalidateAll"]
const done = Effect.as<Outcome>({ _tag: "Success" })

const isDistrusting = (step: CallStep): step is CallStep & { readonly distrustMs: number } =>
  step.cache === "tags" && "distrustMs" in step && step.distrustMs !== undefined

/** What a step calls. It refuses a member that the `Tags` writer lacks. */
export const targetsOf = (step: CallStep): ReadonlyArray<Target> => {
  const target = Options.oneOf<Target>("A step's cache", step.cache ?? "first", ["first", "second", "tags"])
  const member = step.do === "transaction" ? (step.via ?? "invalidate") : step.do
  if (target === "tags") Options.oneOf<string>("A step's member, for tags,", member, TAG_MEMBERS)
  return step.do === "transaction" && step.both ? ["first", target === "tags" ? target : "second"] : [target]
}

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
  private tags!: Tags.TagWriter
  private store!: Store.Service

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
    const store = reportingReads(this.subject.wrapStore(connection), (namespace, id) =>
      this.sites.find(({ name }) => NAMESPACES[name] === namespace)?.askedAt.set(id, this.world.loop.stamp()),
    )
    this.store = store
    const { steps, holdMs, apart } = this.world.scenario
    const tags = steps.some((step) => "cache" in step && step.cache === "tags")
      ? Effect.map(
          Effect.provideService(Tags.make({ holdFor: holdMs }), CacheStore, store),
          (tags) => (this.tags = tags),
        )
      : Effect.void
    return Effect.andThen(
      Effect.andThen(
        Effect.forEach(this.sites, (site) => site.build(apart && site.name === "second" ? { ...store } : store)),
        tags,
      ),
      Effect.addFinalizer(() => Effect.sync(() => (this.closing = true))),
    )
  }

  call(step: CallStep, onEnd: () => void): void {
    const { world, process } = this
    const entries = targetsOf(step).map((target): Entry => {
      const table = world.tables[target]
      return { target, table, record: this.begin(table, step) }
    })
    let cancelled = false
    const perform = Effect.suspend(() => {
      const call = this.perform(step, entries, () => cancelled)
      return isDistrusting(step) ? this.distrusting(step, call) : call
    })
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
        if (record.outcome._tag === "Interrupted") record.stoppedBy = world.loop.origin
      }
      this.running.delete(cancel)
      onEnd()
    })
  }

  private begin(table: Table, step: CallStep): Open<Call> {
    const { node } = this
    const deletes = "deletes" in step && step.deletes
    const versions = EDITS_FIRST.includes(step.do) ? step.keys.map((key) => table.edit(key, deletes, node)) : undefined
    return table.begin({
      node,
      member: step.do,
      keys: step.do === "invalidateAll" ? [] : step.keys,
      versions: step.do === "set" ? versions : undefined,
      ...(step.do === "transaction" && { via: step.via ?? "invalidate" }),
      ...(isDistrusting(step) && step.do !== "invalidateAll" && { distrusts: true }),
    })
  }

  private perform(
    step: CallStep,
    entries: ReadonlyArray<Entry>,
    hasLeft: () => boolean,
  ): Effect.Effect<Outcome, unknown> {
    const { target } = entries[0]!
    const { writer, keys } = this.writerOf(target, step)
    switch (step.do) {
      case "get":
      case "getMany":
      case "getSuccess":
      case "refresh": {
        const site = this.site(target as CacheName)
        if (step.do !== "getSuccess") site.lookups.plan(step.keys, step)
        return site.read(step.do, step.keys, hasLeft)
      }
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
        return done(this.set(target, step.keys[0]!, this.world.tables[target].read(step.keys[0]!)))
      case "transaction": {
        const tell = Effect.forEach(entries, ({ target }) => this.tell(target, step))
        if (step.goesOn) return done(this.goOn(step, entries, tell))
        return done(CacheWriter.transaction(Effect.andThen(tell, this.mutate(step, entries))))
      }
    }
  }

  /** The body of this transaction always succeeds. The call is recorded as failed if its last write did. */
  private goOn(step: CallStep & Transaction, entries: ReadonlyArray<Entry>, tell: Effect.Effect<unknown, unknown>) {
    const write = entries.reduce<Effect.Effect<void, unknown>>(
      (inner, { target }) => {
        const { writer, keys } = this.writerOf(target, step)
        return writer.writeMany(keys, inner)
      },
      this.mutate(step, entries),
    )
    let written: Exit.Exit<void, unknown> = Exit.void
    const body = Effect.andThen(
      tell,
      Effect.map(Effect.exit(write), (exit) => {
        written = exit
        this.world.seen.failureInTransaction ||= Exit.hasFails(exit)
      }),
    )
    return Effect.flatMap(Effect.exit(CacheWriter.transaction(body)), (exit) => Effect.andThen(written, exit))
  }

  private distrusting<A, E>({ keys, distrustMs }: CallStep & { distrustMs: number }, change: Effect.Effect<A, E>) {
    const distrust = Effect.provideService(Tags.distrust(keys), CacheStore, this.store)
    return Effect.uninterruptible(Effect.scoped(Effect.andThen(distrust, Effect.delay(change, distrustMs))))
  }

  /** `targetsOf` has refused the members that the `Tags` writer lacks. */
  private writerOf(target: Target, step: CallStep) {
    if (target === "tags") return { writer: this.tags as Built["writer"], keys: step.keys }
    const { cache, writer } = this.site(target).built
    const { changedAs, keyOf } = this.subject.naming
    return { writer: "writer" in step && step.writer ? writer : cache, keys: step.keys.map(changedAs ?? keyOf) }
  }

  /** Only a `tags` function gives tags to a value that is set. */
  private set(target: Target, name: string, version: number | undefined) {
    const { built, suffix, lookups } = this.site(target as CacheName)
    const tags = this.world.scenario.tagsFunction ? lookups.readTags(name) : []
    return built.cache.set(this.subject.naming.keyOf(name), valueOf(name, version, suffix, tags))
  }

  /** What a transaction tells one cache, or the tags, before it commits. */
  private tell(target: Target, step: CallStep & Transaction) {
    const { via = "invalidate", gapMs = 0 } = step
    const { writer, keys } = this.writerOf(target, step)
    const calls =
      via === "invalidateAll"
        ? [writer.invalidateAll]
        : via === "invalidateMany"
          ? [writer.invalidateMany(keys)]
          : keys.map((key, index) => {
              if (via === "write") return writer.write(key, Effect.void)
              if (via === "refresh") return this.site(target as CacheName).read(via, [step.keys[index]!], () => false)
              return via === "set" ? this.set(target, step.keys[index]!, UNCOMMITTED) : writer[via](key)
            })
    return Effect.forEach(calls, (call: Effect.Effect<unknown, unknown>) =>
      Effect.andThen(step.goesOn ? Effect.ignore(call) : call, Effect.sleep(gapMs)),
    )
  }

  /** The query runs in the database, so it lands even if its node has died or frozen. */
  private mutate({ mutationMs = 0, mutation, deletes }: Mutation, entries: ReadonlyArray<Entry>) {
    const { world, process, node } = this
    return Effect.callback<void, DatabaseError>((resume) => {
      if (mutation !== undefined) process.after(mutationMs >> 1, () => resume(Effect.fail(errors.mutation)))
      if (mutation === "fails") return
      world.host.after(mutationMs, () => {
        for (const { table, record } of entries)
          record.versions = record.keys.map((key) => table.edit(key, deletes, node))
        if (mutation === undefined) process.after(mutationMs >> 2, () => resume(Effect.void))
      })
    })
  }
}
