/**
 * `lookupMany`. Each key still has a flight, a lease and `load` hooks of its own. Inside those hooks, the keys of one
 * tick meet in a batch, which runs the `call` hooks and the user's function once.
 *
 * @module
 */
import { Context, Effect, Exit, Fiber, Option, type Scope, Tracer } from "effect"
import { CacheError } from "../../CacheError.ts"
import { type AroundCall, CurrentLoad } from "../../Hooks.ts"
import { attempt } from "../codec/attempt.ts"
import { same } from "../codec/same.ts"
import { blankScope, branchOf } from "../runtime/host.ts"
import { loadOf } from "./lookup.ts"
import type { Parts } from "./parts.ts"
import { onBehalfOf, type RunningLoad } from "./runningLoad.ts"
import { lookingUp } from "./source.ts"

export interface BatchOptions<K, A, E> {
  readonly lookupMany: (keys: ReadonlyArray<K>) => Effect.Effect<Iterable<readonly [K, A]>, E, Scope.Scope>
  readonly maxBatch: number
  readonly idOf: (key: K) => string
  /** Whether a key that is left out is `none`. */
  readonly optional: boolean
  readonly hooks: AroundCall<E> | undefined
}

// A class, for the reason given at `Caller`.
class Member<K, A, E> {
  readonly key: K
  readonly id: string
  readonly load: RunningLoad
  readonly resume: (outcome: Effect.Effect<A, E | CacheError>) => void

  constructor(key: K, id: string, load: RunningLoad, resume: Member<K, A, E>["resume"]) {
    this.key = key
    this.id = id
    this.load = load
    this.resume = resume
  }
}

interface Batch<K, A, E> {
  readonly members: Set<Member<K, A, E>>
  /** The first member's span and tracer. */
  readonly trace: Pick<Fiber.Fiber.Cache, "span" | "tracer">
  running?: { readonly load: RunningLoad; readonly fiber: Fiber.Fiber<unknown, unknown> }
}

/** A cache's `lookupMany`, as its innermost `load` hook finds it. */
export const inBatches = <K, A, E>(
  { name, runtime, counters }: Parts<A>,
  { lookupMany, maxBatch, idOf, optional, hooks }: BatchOptions<K, A, E>,
): ((key: K) => Effect.Effect<A, E | CacheError>) => {
  type Answer = Effect.Effect<A, CacheError>
  const refusal = (_tag: "InvalidKey" | "InvalidValue", detail: string) =>
    new CacheError({ cache: name, reason: { _tag, detail: `lookupMany ${detail}` } })

  const idIn = (pair: readonly [K, A]) => {
    if (!Array.isArray(pair) || pair.length !== 2) {
      throw new TypeError(`Cache "${name}": lookupMany must give pairs of a key and its value`)
    }
    try {
      return idOf(pair[0])
    } catch (error) {
      const why = error instanceof CacheError ? error.reason.detail : "it threw"
      throw refusal(
        "InvalidKey",
        `gave a key that is not of the key's type (${why}). Convert it as the driver returns it.`,
      )
    }
  }

  /** Gives each key that was asked for its answer. A key of another type or spelling would otherwise pass for absence. */
  const match = (asked: ReadonlyMap<string, K>, pairs: ReadonlyArray<readonly [K, A]>) => {
    const values = new Map<string, A>()
    const ambiguous = new Set<string>()
    for (const pair of pairs) {
      const id = idIn(pair)
      if (!asked.has(id))
        throw refusal("InvalidKey", "gave a key that it was not asked for. Give each key back as it came.")
      if (values.has(id) && !same(values.get(id), pair[1])) ambiguous.add(id)
      values.set(id, pair[1])
    }
    return (id: string): Answer => {
      if (ambiguous.has(id)) return Effect.fail(refusal("InvalidValue", "gave two different values for the key."))
      if (values.has(id)) return Effect.succeed(values.get(id)!)
      if (optional) return Effect.succeed(Option.none() as A)
      return Effect.fail(
        refusal("InvalidValue", "gave no value for the key. Use Schema.Option where a row may be missing."),
      )
    }
  }

  /** The keys are those of the members that are still there when the hooks let the call begin. */
  const call = (members: Iterable<Pick<Member<K, A, E>, "key" | "id" | "load">>) => {
    const once = Effect.withFiber((fiber) => {
      const asked = new Map<string, K>()
      for (const { id, key, load } of members) {
        asked.set(id, key)
        lookingUp(load)
      }
      counters.loads++
      lookingUp(loadOf(fiber))
      return Effect.map(lookupMany([...asked.values()]), (pairs) => ({ asked, pairs: [...pairs] }))
    }).pipe(Effect.scoped)
    return Effect.flatMap(hooks?.(once) ?? once, ({ asked, pairs }) =>
      attempt(() => Effect.succeed(match(asked, pairs))),
    )
  }

  let open: Batch<K, A, E> | undefined

  const send = (batch: Batch<K, A, E>) => {
    if (open === batch) open = undefined
    const [first, ...others] = Array.from(batch.members, ({ load }) => load)
    if (first === undefined) return
    const load = onBehalfOf([first, ...others], true)
    const { span, tracer } = batch.trace
    let context = Context.add(load.sqlUse.watch(runtime.context), CurrentLoad, load)
    if (span !== undefined) context = Context.add(context, Tracer.ParentSpan, span)
    if (tracer !== undefined) context = Context.add(context, Tracer.Tracer, tracer)
    const fiber = branchOf(blankScope).runInAsyncScope(() =>
      Effect.runForkWith(context)(Effect.suspend(() => call(batch.members))),
    )
    batch.running = { load, fiber }
    fiber.addObserver((exit) => {
      load.stopped = true
      for (const { id, resume } of Array.from(batch.members)) {
        runtime.contain(resume, Exit.isSuccess(exit) ? exit.value(id) : Effect.failCause(exit.cause))
      }
    })
  }

  // A key whose lookup is still running must keep its lease, so a member that leaves waits for the call to end.
  const leave = (batch: Batch<K, A, E>, member: Member<K, A, E>) =>
    Effect.suspend(() => {
      batch.members.delete(member)
      if (batch.running === undefined) return Effect.void
      const { load, fiber } = batch.running
      load.timedOut ||= member.load.timedOut
      if (batch.members.size === 0) return Fiber.interrupt(fiber)
      return load.lookingUp ? Effect.asVoid(Fiber.await(fiber)) : Effect.void
    })

  return (key) =>
    Effect.withFiber((fiber) =>
      attempt(() => {
        const id = idOf(key)
        const load = loadOf(fiber)!
        if (load.inTransaction) return Effect.flatMap(call([{ key, id, load }]), (answerFor) => answerFor(id))
        return Effect.callback<A, E | CacheError>((resume) => {
          const member = new Member(key, id, load, resume)
          if (open === undefined || open.members.size >= maxBatch) {
            const batch: Batch<K, A, E> = { members: new Set(), trace: fiber.cache }
            open = batch
            runtime.defer(() => send(batch))
          }
          open.members.add(member)
          return leave(open, member)
        })
      }),
    )
}
