import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Tracer from "effect/Tracer"
import type { MissCause } from "../../Cache.ts"
import { CacheError } from "../../CacheError.ts"
import type { Wrap } from "../../Hooks.ts"
import { blankScope, branchOf } from "../runtime/host.ts"
import type { LoadDuration } from "../telemetry.ts"
import { forkLoad } from "./currentLoad.ts"
import { LoadSpan } from "./loadSpan.ts"
import type { Parts } from "../parts.ts"
import { stampMs } from "../tags/prove.ts"
import { type Awaiting, RunningLoad } from "./runningLoad.ts"
import type { Surroundings } from "./sponsor.ts"
import { SqlUse } from "./sqlUse.ts"

/** A cache's lookup inside its `load` hooks. */
export interface Lookups<K, A, E> {
  readonly sqlUse: SqlUse
  readonly timeoutMs: number
  /** What a load runs with unless it has a sponsor. */
  readonly nobodys: Surroundings
  /** A load that begins now. */
  readonly create: (waiters: ReadonlySet<Awaiting>) => RunningLoad
  /** Whether a load is one of this cache's, or does the work of some. */
  readonly owns: (load: RunningLoad) => boolean
  /** Starts a load in a fiber of its own, under the span of `trace`. Its own span stays open until it is concluded. */
  readonly start: (
    load: RunningLoad,
    key: K,
    surroundings: Surroundings,
    trace: Pick<Fiber.Fiber.Cache, "span" | "tracer"> | undefined,
    miss: MissCause | undefined,
  ) => Fiber.Fiber<A, E | CacheError>
  /** What the callers of a load that failed are given. */
  readonly failure: (cause: Cause.Cause<E | CacheError>) => Effect.Effect<never, E | CacheError>
  readonly timeout: () => Effect.Effect<never, CacheError>
}

export interface LookupOptions<K, A, E> {
  /** What the `load` hooks stand round. */
  readonly source: (key: K) => Effect.Effect<A, E | CacheError>
  readonly hooks: Wrap<(key: K) => Effect.Effect<A, E | CacheError>> | undefined
  /** Makes the changes of a load that runs in its caller's SQL transaction wait for that transaction's end. */
  readonly enclose: (load: Effect.Effect<A, E | CacheError>) => Effect.Effect<A, E | CacheError>
  readonly timeoutMs: number
  readonly duration: LoadDuration
}

export const makeLookups = <K, A, E>(
  { name, runtime, namespaces, mark }: Parts<A>,
  { source, hooks, enclose, timeoutMs, duration }: LookupOptions<K, A, E>,
): Lookups<K, A, E> => {
  const sqlUse = new SqlUse()
  const bareUses = { count: 0 }

  const keepMs = stampMs(timeoutMs)
  const wrapped = hooks?.(source)
  // A hook is called inside the load's fiber, where it has the load's context and may throw.
  const hooked = wrapped ? (key: K) => Effect.suspend(() => wrapped(key)) : source
  const hasTracer = runtime.context.mapUnsafe.has(Tracer.Tracer.key)

  return {
    sqlUse,
    timeoutMs,
    nobodys: { context: runtime.context, scope: blankScope },

    create: (waiters) => new RunningLoad(waiters, mark(), sqlUse, keepMs, namespaces.tags.logs!.positions()),

    owns: (load) => load.sqlUse === sqlUse,

    start: (load, key, { context, scope }, trace, miss) => {
      load.startedAt = runtime.elapsed()
      load.bareUses = bareUses
      load.bareUsesBefore = bareUses.count
      const effect = load.inTransaction ? enclose(hooked(key)) : hooked(key)
      // With no tracer to export it and no parent to join, nobody would see the span.
      const seen = trace?.span !== undefined || hasTracer
      const services = seen && trace?.tracer ? Context.add(context, Tracer.Tracer, trace.tracer) : context
      load.span = seen ? new LoadSpan(runtime) : undefined
      if (load.inTransaction) load.span?.conclude("inTransaction")
      const body = load.span?.round(effect, name, miss, trace?.span) ?? effect
      load.scope = branchOf(scope)
      const fiber = load.scope.runInAsyncScope(() => forkLoad(body, load, sqlUse.reporting(services)))
      load.fiber = fiber
      fiber.addObserver((exit) => {
        load.tookMs = runtime.elapsed() - load.startedAt
        duration(load.tookMs)
        load.span?.end(exit, services)
      })
      return fiber
    },

    // Passed on as it is, a lookup's interruption would interrupt its callers.
    failure: (cause) =>
      Cause.hasInterruptsOnly(cause)
        ? Effect.die(new Error(`Cache "${name}": the lookup interrupted itself`))
        : Effect.failCause(cause),

    timeout: () => {
      const detail = `the lookup took longer than ${Duration.format(Duration.millis(timeoutMs))}. Speed it up, or raise loadTimeout. If transactions are waiting for this cache, see that they leave the lookup a connection.`
      return Effect.fail(new CacheError({ cache: name, reason: { _tag: "LoadTimeout", detail } }))
    },
  }
}
