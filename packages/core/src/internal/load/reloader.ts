import type * as Cause from "effect/Cause"
import type * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import type * as Scope from "effect/Scope"
import * as BoundedMap from "../../BoundedMap.ts"
import type { Entry, Reloaded, Reloader } from "../../Hooks.ts"
import type { Times } from "../../store/Slot.ts"
import * as Time from "../../Time.ts"
import { sqlTransactionIn } from "../../unstable.ts"
import type { Decoded } from "../codec/value/value.ts"
import { detached } from "../detach.ts"
import type { Runtime } from "../runtime/runtime.ts"
import type { Outcome } from "./flight.ts"
import { makeTurns, type Priority } from "./turns.ts"

export const DEFAULT_CONCURRENCY = 10
/** Reloads that may wait for their turn. A key past these stays as it is, and its next reader asks again. */
const BACKLOG = 1_000
const FIRST_BACKOFF_MS = 1_000
const LAST_BACKOFF_MS = 60_000
const MAX_BACKOFFS = 10_000

interface Backoff extends BoundedMap.Item {
  readonly failures: number
  readonly retryAt: number
}

export interface ReloaderOptions<K, A> {
  readonly name: string
  readonly runtime: Runtime
  /** How many keys one call of the source takes. */
  readonly together: number
  readonly load: (kind: Priority, key: K, seen: Times) => Outcome<A, unknown>
  /** Asked at the first reload, by when every strategy has had its say. */
  readonly concurrency: () => number
  readonly mayLoad: (fiber: Fiber.Fiber<unknown, unknown>) => boolean
}

const FAILED = Effect.succeed({ _tag: "Failed" } as const)
const REFUSED = Effect.succeed({ _tag: "Refused" } as const)

/** Makes the one reloader of a built cache. Closing the scope stops what it is doing. */
export const makeReloader = <K, A>({
  name,
  runtime,
  together,
  load,
  concurrency,
  mayLoad,
}: ReloaderOptions<K, A>): Effect.Effect<Reloader<K, A>, never, Scope.Scope> =>
  Effect.gen(function* () {
    const clock = yield* Time.steady
    const backoffs = yield* Time.withSteady(BoundedMap.make<Backoff>(MAX_BACKOFFS))
    const fork = yield* FiberSet.makeRuntime<never>()
    const scheduled = {
      reload: new Map<string, Effect.Effect<Reloaded<A>>>(),
      probe: new Map<string, Effect.Effect<Reloaded<A>>>(),
    }
    const inTurn = makeTurns(runtime, concurrency, together)

    const backOff = (task: string, cause: Cause.Cause<unknown>) => {
      const now = clock.currentTimeMillisUnsafe()
      const failures = (backoffs.get(task, now)?.failures ?? 0) + 1
      const retryAt = now + Time.backOff(failures, FIRST_BACKOFF_MS, LAST_BACKOFF_MS)
      backoffs.set(task, { failures, retryAt, until: retryAt + LAST_BACKOFF_MS, visited: false })
      return Effect.andThen(
        Effect.logWarning(`Cache "${name}": a reload failed, so the value that it has is still served.`, cause),
        FAILED,
      )
    }

    const succeed = (task: string, entry: Decoded<A> | undefined): Reloaded<A> => {
      backoffs.delete(task)
      return entry === undefined ? { _tag: "Needless" } : { _tag: "Loaded", entry, inner: entry.probes }
    }

    const schedule = (kind: Priority) => (key: K, id: string, seen: Times) =>
      Effect.withFiberSucceed((fiber): Effect.Effect<Reloaded<A>> => {
        const known = scheduled[kind].get(id)
        // A probe answers for one entry, and the one under way may be for another.
        if (known !== undefined) return kind === "reload" ? known : REFUSED
        const now = clock.currentTimeMillisUnsafe()
        const task = `${kind} ${id}`
        if (now < (backoffs.get(task, now)?.retryAt ?? 0)) return FAILED
        if (scheduled[kind].size >= concurrency() * together + BACKLOG || !mayLoad(fiber)) return REFUSED

        const ended = Deferred.makeUnsafe<Reloaded<A>>()
        const wait = Deferred.await(ended)
        scheduled[kind].set(id, wait)
        const caller: Context.Context<never> = detached(fiber.context)
        const loading = inTurn(
          kind,
          Effect.updateContext<Entry<A> | undefined, unknown, never, never>(load(kind, key, seen), () => caller),
        )
        fork(
          Effect.matchCauseEffect(loading, {
            onSuccess: (entry) => Effect.succeed(succeed(task, entry)),
            onFailure: (cause) => backOff(task, cause),
          }),
        ).addObserver((exit) => {
          scheduled[kind].delete(id)
          Deferred.doneUnsafe(ended, Exit.isSuccess(exit) ? exit : FAILED)
        })
        return wait
      })

    const reload = schedule("reload")
    return {
      // A caller inside a SQL transaction may hold the very connection that the reload needs.
      reload: (key, id, seen) =>
        Effect.flatMap(reload(key, id, seen), (wait) =>
          Effect.withFiberSucceed((fiber) => (wait !== FAILED && sqlTransactionIn(fiber.context) ? REFUSED : wait)),
        ),
      probe: schedule("probe"),
    }
  })
