import { CacheError, type Store, Strategy } from "@seawall/core"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { type Interceptor, intercept } from "../intercept.ts"
import { CurrentCall, type Moment, type Tier, type Trace } from "./trace.ts"

/** What the hooks of one get have learnt so far. */
const CurrentGet = Context.Reference<{ tier: Tier; key: string }>("@seawall/testkit/CurrentGet", {
  defaultValue: () => ({ tier: "strategy", key: "" }),
})

/** Tells `note` of the effect's exit, with the services of its fiber. */
const noting = <A, E>(
  effect: Effect.Effect<A, E>,
  note: (exit: Exit.Exit<A, E>, context: Context.Context<never>) => void,
) => Effect.withFiber(({ context }) => Effect.onExit(effect, (exit) => Effect.sync(() => note(exit, context))))

const noteUpset = (trace: Trace, now: () => Moment, get: string, exit: Exit.Exit<unknown, unknown>) => {
  if (Exit.isSuccess(exit)) return
  const error = Cause.squash(exit.cause)
  if (error instanceof CacheError) trace.upsets.push({ ...now(), what: `${get} ${error.reason._tag}`, failed: true })
  else if (Cause.hasInterrupts(exit.cause)) trace.upsets.push({ ...now(), what: get })
}

/** A strategy outside all others, which changes no answer and records which tier gave each. */
export const observer = (trace: Trace, now: () => Moment): Strategy.Strategy =>
  Strategy.make({
    name: "@seawall/testkit/observer",
    order: -Number.MAX_VALUE,
    hooks: ({ name: cache, absent }) =>
      Effect.succeed({
        get: (next) => (key) =>
          Effect.suspend(() => {
            const seen = { tier: "strategy" as Tier, key: "" }
            return noting(Effect.provideService(next(key), CurrentGet, seen), (exit, context) => {
              noteUpset(trace, now, cache, exit)
              if (Exit.isFailure(exit)) return
              const nested = Context.get(context, Strategy.CurrentLoad) !== undefined
              const call = nested ? undefined : Context.get(context, CurrentCall)
              trace.gets.push({ ...now(), ...seen, cache, call })
            })
          }),
        read: (next) => (key, id) =>
          noting(next(key, id), (exit, context) => {
            const seen = Context.get(context, CurrentGet)
            seen.key = id
            noteUpset(trace, now, `${cache} ${id}`, exit)
            if (Exit.isFailure(exit)) seen.tier = "fallback"
            else if (exit.value === absent) seen.tier = "filter"
            else if (exit.value.origin === "local") seen.tier = "local"
            else if (seen.tier === "strategy") seen.tier = "store"
          }),
        miss: (next) => (key, id, stale) =>
          noting(next(key, id, stale), (exit, context) => {
            Context.get(context, CurrentGet).tier = Exit.isSuccess(exit) && exit.value === stale ? "stale" : "lookup"
          }),
        load: (next) => (key) =>
          Effect.suspend(() => {
            const began = now().at
            return noting(next(key), (exit, context) => {
              const failure = Context.get(context, Strategy.CurrentLoad)?.timedOut ? "timedOut" : "failed"
              trace.loads.push({ ...now(), began, result: Exit.isSuccess(exit) ? "loaded" : failure })
            })
          }),
      }),
  })

/** The same store, which records each change as it is sent, and tells `onKey` of every key. */
export const observed = (
  store: Store.Service,
  trace: Trace,
  now: () => Moment,
  onKey: (key: string) => void,
): Store.Service => ({
  open: (cache, onEvent) => {
    trace.opened.add(cache)
    const note: Interceptor = (call, items) =>
      Effect.suspend(() => {
        trace.trips.push(now())
        for (const { name, key } of items()) {
          if (key !== undefined) onKey(key)
          if (name === "Invalidate" || name === "Intend" || name === "Put" || name === "Expire" || name === "clear") {
            trace.changes.push({ ...now(), name, cache, key })
          }
        }
        return call
      })
    return Effect.map(store.open(cache, onEvent), (namespace) => ({ ...namespace, ...intercept(namespace, note) }))
  },
})
