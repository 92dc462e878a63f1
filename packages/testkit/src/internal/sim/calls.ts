import { CacheError } from "@seawall/core"
import { Cause, Effect, Exit, type Option } from "effect"
import type { Call, Lookup, Outcome } from "../../History.ts"
import type { CallStep, Load, Mutation } from "../../Scenario.ts"
import type { Process } from "./loop.ts"
import { answerOf, type Client, DatabaseError, Degraded, type SimulatedCache, valueOf } from "./subject.ts"
import type { Open, World } from "./world.ts"

const lookupFailed = new DatabaseError()
const mutationFailed = new DatabaseError()

const outcomeOf = (exit: Exit.Exit<Outcome, unknown>, cancelled: boolean): Outcome => {
  if (Exit.isSuccess(exit)) return exit.value
  if (Cause.hasInterruptsOnly(exit.cause)) return { _tag: "Interrupted", cancelled }
  const error = Cause.squash(exit.cause)
  if (Cause.hasDies(exit.cause)) return { _tag: "Defect", message: String(error) }
  if (error instanceof CacheError) return { _tag: "Failure", error: error.reason._tag }
  return { _tag: "Failure", error: error === lookupFailed ? "lookup" : error === mutationFailed ? "mutation" : "other" }
}

/** The application in one process: it makes the scenario's calls, talks to the database, and records both. */
export class Application {
  /** For each call that is under way, the way to cancel it. */
  readonly running: Set<() => void> = new Set()
  private readonly world: World
  private readonly process: Process
  private readonly node: string
  private readonly plans = new Map<string, Load>()

  constructor(world: World, process: Process, node: string) {
    this.world = world
    this.process = process
    this.node = node
  }

  // Each reads first and then takes its time, which leaves the most room for a write to overtake it.
  readonly client: Client["Service"] = {
    scan: Effect.suspend(() => Effect.as(Effect.sleep(this.world.scenario.scanMs ?? 0), this.world.keys())),
    lookup: (key) =>
      Effect.uninterruptibleMask((restore) => {
        const { world } = this
        const { loadMs = 0, lookup: behaviour } = this.plans.get(key) ?? {}
        this.plans.set(key, { loadMs })
        const record: Open<Lookup> = { node: this.node, key, began: world.loop.stamp() }
        world.lookups.push(record)
        const version = world.read(key)
        const wait = loadMs > 0 ? Effect.sleep(loadMs) : Effect.void
        return Effect.flatMap(Effect.exit(behaviour === "unstoppable" ? wait : restore(wait)), (waited) => {
          record.ended = world.loop.stamp()
          record.result = Exit.isFailure(waited)
            ? "interrupted"
            : behaviour === "fails"
              ? "failed"
              : (version ?? "absent")
          if (Exit.isFailure(waited)) return Effect.failCause(waited.cause)
          return behaviour === "fails" ? Effect.fail(lookupFailed) : Effect.succeed(valueOf(key, version))
        })
      }),
  }

  call(cache: SimulatedCache, step: CallStep, onEnd: () => void): void {
    const { world, process, node } = this
    const { keys } = step
    const edits = step.do === "invalidate" || step.do === "invalidateAll" || step.do === "expire" || step.do === "set"
    const versions = edits ? keys.map((key) => world.edit(key, step.deletes, node)) : undefined
    for (const key of keys) world.read(key)
    const record: Open<Call> = {
      node,
      member: step.do,
      keys: step.do === "invalidateAll" ? [] : keys,
      versions: step.do === "set" ? versions : undefined,
      began: world.loop.stamp(),
    }
    world.calls.push(record)

    let cancelled = false
    const fiber = Effect.runForkWith(process.context)(Effect.suspend(() => this.perform(cache, step, record)))
    const cancel = () => {
      cancelled = true
      fiber.interruptUnsafe()
    }
    this.running.add(cancel)
    if (step.cancelAfter !== undefined) process.after(step.cancelAfter, cancel)
    fiber.addObserver((exit) => {
      record.ended = world.loop.stamp()
      record.outcome = outcomeOf(exit, cancelled)
      this.running.delete(cancel)
      onEnd()
    })
  }

  private perform(cache: SimulatedCache, step: CallStep, record: Open<Call>): Effect.Effect<Outcome, unknown> {
    const { keys } = step
    const key = keys[0]!
    const done = Effect.as<Outcome>({ _tag: "Success" })
    switch (step.do) {
      case "get":
      case "refresh":
        return this.read(
          step,
          keys,
          Effect.map(cache[step.do](key), (value) => [value]),
        )
      case "getMany":
        return this.read(step, keys, cache.getMany(keys))
      case "write":
        return done(cache.write(key, this.mutate(step, record)))
      case "writeMany":
        return done(cache.writeMany(keys, this.mutate(step, record)))
      case "invalidate":
      case "expire":
        return done(cache[step.do](key))
      case "invalidateAll":
        return done(cache.invalidateAll)
      case "set":
        return done(cache.set(key, valueOf(key, this.world.read(key))))
    }
  }

  private read(load: Load, keys: Call["keys"], values: Effect.Effect<ReadonlyArray<Option.Option<string>>, unknown>) {
    for (const key of keys) this.plans.set(key, load)
    const degraded = new Set<string>()
    return Effect.map(
      Effect.provideService(values, Degraded, degraded),
      (values): Outcome => ({
        _tag: "Success",
        answers: keys.map((key, index) => (degraded.has(key) ? "degraded" : answerOf(key, values[index]!))),
      }),
    )
  }

  /** The query runs in the database, so it lands even if its node has died or frozen. */
  private mutate({ mutationMs = 0, mutation, deletes }: Mutation, record: Open<Call>) {
    const { world, process, node } = this
    return Effect.callback<void, DatabaseError>((resume) => {
      if (mutation !== undefined) process.after(mutationMs >> 1, () => resume(Effect.fail(mutationFailed)))
      if (mutation === "fails") return
      world.host.after(mutationMs, () => {
        record.versions = record.keys.map((key) => world.edit(key, deletes, node))
        if (mutation === undefined) process.after(mutationMs >> 2, () => resume(Effect.void))
      })
    })
  }
}
