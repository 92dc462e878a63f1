/**
 * `lookupMany`. Each key still has a flight, a lease and `load` hooks of its own. Inside those hooks, the keys of one
 * tick meet in a batch, which runs the `call` hooks once, round the user's function and any retries of it.
 *
 * @module
 */
import * as Arr from "effect/Array"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type * as Scope from "effect/Scope"
import * as Tracer from "effect/Tracer"
import type { CacheError } from "../../CacheError.ts"
import type { AroundCall } from "../../Hooks.ts"
import { attempt } from "../codec/attempt.ts"
import { blankScope, branchOf } from "../runtime/host.ts"
import { CUT, makeCallSize } from "./callSize.ts"
import { forkLoad, givenLoadOf } from "./currentLoad.ts"
import { InnerErrors } from "./innerErrors.ts"
import { makeMatching } from "./pairs.ts"
import type { Parts } from "../parts.ts"
import { makeAskUntilSure } from "./retries.ts"
import { onBehalfOf, type RunningLoad } from "./runningLoad.ts"
import { lookingUp } from "./source.ts"

export interface BatchOptions<K, A, E> {
  readonly lookupMany: (keys: ReadonlyArray<K>) => Effect.Effect<Iterable<readonly [K, A]>, E, Scope.Scope>
  readonly maxBatch: number
  readonly idOf: (key: K) => string
  /** Whether a key that is left out is `none`. */
  readonly optional: boolean
  readonly timeoutMs: number
  readonly hooks: AroundCall<E> | undefined
}

/** The most keys in a part of a call that needed its own. Each inherits all that the calls of its parents rested on. */
const MAX_PART = 16

// A class, for the reason given at `Caller`.
class Member<K, A, E> {
  readonly key: K
  readonly id: string
  readonly load: RunningLoad
  readonly resume: (outcome: Effect.Effect<A, E | CacheError>) => void
  batch: Batch<K, A, E>

  constructor(key: K, id: string, load: RunningLoad, resume: Member<K, A, E>["resume"], batch: Batch<K, A, E>) {
    this.batch = batch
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
  { name, runtime, counters, warnOnce }: Parts<A>,
  { lookupMany, maxBatch, idOf, optional, timeoutMs, hooks }: BatchOptions<K, A, E>,
): ((key: K) => Effect.Effect<A, E | CacheError>) => {
  const { listOf, match } = makeMatching<K, A>(name, idOf, optional)
  const askUntilSure = makeAskUntilSure()
  const size = makeCallSize(name, maxBatch)

  /** Whether a key may be asked for again. A timeout would fail the keys that have their answers too. */
  const hasTime = (startedAt: number) => runtime.elapsed() - startedAt < timeoutMs / 3

  /** The keys are those of the members that are still there when the hooks let the call begin. */
  const call = (members: Iterable<Pick<Member<K, A, E>, "key" | "id" | "load">>) => {
    const once = Effect.withFiber((fiber) => {
      const asked = new Map<string, K>()
      let startedAt = Infinity
      for (const { id, key, load } of members) {
        asked.set(id, key)
        lookingUp(load)
        startedAt = Math.min(startedAt, load.startedAt)
      }
      const running = givenLoadOf(fiber)
      lookingUp(running)
      const ask = (ids: ReadonlyArray<string>) =>
        Effect.suspend(() => {
          counters.loads++
          running?.innerErrors?.nextAttempt()
          return lookupMany(ids.map((id) => asked.get(id)!))
        }).pipe(
          Effect.map(listOf),
          Effect.scoped,
          Effect.map((pairs) => match(ids, pairs)),
        )
      return askUntilSure([...asked.keys()], ask, () => hasTime(startedAt))
    })
    return hooks?.(once) ?? once
  }

  let open: Batch<K, A, E> | undefined

  const send = (batch: Batch<K, A, E>) => {
    if (open === batch) open = undefined
    const [first, ...others] = Array.from(batch.members, ({ load }) => load)
    if (first === undefined) return
    const load = onBehalfOf([first, ...others], true)
    load.shareShelf()
    if (others.length > 0) load.innerErrors = new InnerErrors()
    const apart = new Set<RunningLoad>()
    load.part = (loads) => {
      // A `getMany` may ask for several of them in this tick.
      if (!load.parting) runtime.defer(() => fiber.interruptUnsafe())
      load.parting = true
      for (const one of loads) apart.add(one)
    }
    for (const member of batch.members) member.load.call = load
    const { span, tracer } = batch.trace
    let context = load.sqlUse.reporting(runtime.context)
    if (span !== undefined) context = Context.add(context, Tracer.ParentSpan, span)
    if (tracer !== undefined) context = Context.add(context, Tracer.Tracer, tracer)
    const fiber = branchOf(blankScope).runInAsyncScope(() =>
      forkLoad(
        Effect.suspend(() => call(batch.members)),
        load,
        context,
      ),
    )
    batch.running = { load, fiber }
    fiber.addObserver((exit) => {
      load.stopped = true
      if (load.parting && Exit.hasInterrupts(exit)) return sendAgain(batch, load, parted(batch, apart))
      if (Exit.isSuccess(exit) && isTooHeavy(batch, load)) {
        warnOnce(CUT)
        return sendAgain(batch, load, Arr.chunksOf(batch.members, size.limit()))
      }
      for (const { id, resume } of Array.from(batch.members)) {
        runtime.contain(resume, Exit.isSuccess(exit) ? exit.value(id) : Effect.failCause(exit.cause))
      }
    })
  }

  const isTooHeavy = ({ members }: Batch<K, A, E>, ended: RunningLoad) =>
    size.learn(ended.waiters.size, ended.ground()) && Array.from(members).every(({ load }) => hasTime(load.startedAt))

  /** A part has at most a quarter of the keys, so none is in more than four calls, even in a chain. */
  const parted = ({ members }: Batch<K, A, E>, apart: ReadonlySet<RunningLoad>) => {
    const all = Array.from(members)
    const most = Math.min(MAX_PART, size.limit(), Math.ceil(all.length / 4))
    const needed = all.filter(({ load }) => apart.has(load))
    const others = all.filter(({ load }) => !apart.has(load))
    return [...Arr.chunksOf(others, most), ...Arr.chunksOf(needed, most)]
  }

  /** Makes a call again, in parts. What it gave and what it relied on are dropped. */
  const sendAgain = (
    { trace }: Batch<K, A, E>,
    dropped: RunningLoad,
    parts: ReadonlyArray<ReadonlyArray<Member<K, A, E>>>,
  ) => {
    const batches = parts.map((members): Batch<K, A, E> => ({ members: new Set(members), trace }))
    for (const batch of batches) {
      for (const member of batch.members) {
        member.load.ground().shared.delete(dropped.ground())
        member.batch = batch
      }
    }
    batches.forEach(send)
  }

  // A key whose lookup is still running must keep its lease, so a member that leaves waits for the call to end.
  const leave = (member: Member<K, A, E>) =>
    Effect.suspend(() => {
      const { batch } = member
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
        const load = givenLoadOf(fiber)!
        if (load.inTransaction) return Effect.flatMap(call([{ key, id, load }]), (answerFor) => answerFor(id))
        return Effect.callback<A, E | CacheError>((resume) => {
          if (open === undefined || open.members.size >= size.limit()) {
            const batch: Batch<K, A, E> = { members: new Set(), trace: fiber.cache }
            open = batch
            runtime.defer(() => send(batch))
          }
          const member = new Member(key, id, load, resume, open)
          open.members.add(member)
          return leave(member)
        })
      }),
    )
}
