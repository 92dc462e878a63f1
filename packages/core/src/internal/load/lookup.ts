import { Context, Effect, type Exit, type Fiber, Tracer } from "effect"
import type { CacheError } from "../../CacheError.ts"
import { CurrentLoad, type Load } from "../../Hooks.ts"
import { makeTicker } from "../runtime/ticker.ts"
import { loadDuration, traced } from "../telemetry.ts"
import type { Parts } from "./parts.ts"

/** One run of the `load` hooks and the lookup. */
export class RunningLoad implements Load {
  readonly waiters: ReadonlySet<{ readonly within: RunningLoad | undefined }>
  /** The mark at which it began. */
  readonly began: number
  /** Whether it runs because the store did not answer. */
  readonly storeDown: boolean
  timedOut = false
  /** True once it has ended or been told to stop: whoever joins later goes round again. */
  stopped = false
  /** False once it has been given something that may be stale or degraded. */
  storable = true
  tookMs = 0
  fiber: Fiber.Fiber<unknown, unknown> | undefined = undefined

  constructor(waiters: RunningLoad["waiters"], began: number, storeDown: boolean) {
    this.waiters = waiters
    this.began = began
    this.storeDown = storeDown
  }

  dependents(): ReadonlySet<RunningLoad> {
    const found = new Set<RunningLoad>([this])
    for (const load of found) {
      if (load.stopped) continue
      for (const { within } of load.waiters) if (within !== undefined) found.add(within)
    }
    return found
  }

  keepOutOfStore(): void {
    this.storable = false
  }

  stop(): void {
    this.stopped = true
    this.fiber?.interruptUnsafe()
  }
}

/** The load that a fiber is part of, if any. */
export const loadOf = (fiber: Fiber.Fiber<unknown, unknown>): RunningLoad | undefined =>
  fiber.getRef(CurrentLoad) as RunningLoad | undefined

/** Starts a load in a fiber of its own. `onTimeout` is called after each `loadTimeout` for as long as it runs. */
export type StartLookup<K, A, E> = (
  load: RunningLoad,
  key: K,
  trace: Pick<Fiber.Fiber.Cache, "span" | "tracer"> | undefined,
  onTimeout: () => void,
  onEnd: (exit: Exit.Exit<A, E | CacheError>) => void,
) => void

export const makeStartLookup = <K, A, E>(
  { name, runtime }: Parts<A>,
  lookup: (key: K) => Effect.Effect<A, E | CacheError>,
  timeoutMs: number,
): StartLookup<K, A, E> => {
  const everyTimeout = makeTicker(runtime, timeoutMs)
  const duration = loadDuration(name)
  const attributes = { "seawall.cache": name }
  const hasTracer = runtime.context.mapUnsafe.has(Tracer.Tracer.key)

  return (load, key, trace, onTimeout, onEnd) => {
    const startedAt = runtime.elapsed()
    const cancelTimeout = everyTimeout(onTimeout)
    const effect = Effect.suspend(() => lookup(key))
    const run = Effect.runForkWith(Context.add(runtime.context, CurrentLoad, load))
    // With no tracer to export it and no parent to join, nobody would see the span.
    const unseen = trace?.span === undefined && !hasTracer
    const fiber = run(unseen ? effect : traced(effect, "seawall.load", attributes, trace))
    load.fiber = fiber
    fiber.addObserver((exit) => {
      cancelTimeout()
      load.tookMs = runtime.elapsed() - startedAt
      onEnd(exit)
      duration.updateUnsafe(load.tookMs / 1000, runtime.context)
    })
  }
}
