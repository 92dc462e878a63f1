/**
 * Makes each strategy's hooks, checks them, and joins them.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Predicate from "effect/Predicate"
import type * as Scope from "effect/Scope"
import type { AroundCall, CacheContext, Copy, Hooks, Wrap } from "../Hooks.ts"
import * as Options from "../Options.ts"
import type { FeedEvent } from "../store/CacheStore.ts"
import { safeInLookups } from "./read/insideLookup.ts"
import type { AnyDefinition } from "./spec.ts"

export type AnyHooks = Hooks<unknown, unknown, unknown>

const HOOKS = [
  "get",
  "fallback",
  "read",
  "peek",
  "copies",
  "miss",
  "load",
  "call",
  "lifetime",
  "changed",
  "lease",
  "reloads",
  "tagScheme",
]
const COPIES = ["find", "keep", "drop"] as const

/** Types do not reach JavaScript users, for whom an `async` hook would otherwise fail far from its cause. */
const checked = (hooks: AnyHooks, subject: string): AnyHooks => {
  const wrapper = <Handler>(
    name: string,
    wrap: Wrap<Handler> | undefined,
    check: (label: string, handler: Handler) => Handler,
  ) => {
    const label = `${subject}: its ${name} hook`
    return (
      wrap &&
      ((next: Handler) => {
        const handler = wrap(next)
        if (typeof handler !== "function") throw new Options.Misreturned(label, "a function", handler)
        return check(label, handler)
      })
    )
  }
  const effectful =
    <Args extends Array<unknown>, T, E>(label: string, handler: (...args: Args) => Effect.Effect<T, E>) =>
    (...args: Args) =>
      Options.effect(label, handler(...args))
  const { fallback, call, copies } = hooks
  if (copies && COPIES.some((member) => typeof copies[member] !== "function")) {
    throw new TypeError(`${subject}: its copies hook must have the functions ${COPIES.join(", ")}`)
  }
  return {
    ...hooks,
    get: wrapper("get", hooks.get, effectful),
    read: wrapper("read", hooks.read, effectful),
    miss: wrapper("miss", hooks.miss, effectful),
    load: wrapper("load", hooks.load, effectful),
    fallback: fallback && effectful(`${subject}: its fallback hook`, fallback),
    call: call && ((effect) => Options.effect(`${subject}: its call hook`, call(effect))),
    lifetime: wrapper("lifetime", hooks.lifetime, (label, handler) => (value, key) => {
      const lifetime = handler(value, key)
      if (Predicate.isPromiseLike(lifetime)) throw new Options.Misreturned(label, "a lifetime", lifetime)
      return lifetime
    }),
  }
}

/** One strategy's hooks for a cache. Dies if it has one that does not exist. */
export const hooksOf = (
  strategy: AnyDefinition,
  cache: CacheContext<unknown, unknown, unknown>,
): Effect.Effect<AnyHooks, never, Scope.Scope> => {
  const subject = `Cache "${cache.name}": strategy "${strategy.name}"`
  return Effect.flatMap(Options.effect(`${subject}: its hooks function`, strategy.hooks(cache)), (hooks) => {
    if (Predicate.isPromiseLike(hooks))
      return Effect.die(new Options.Misreturned(`${subject}: its Effect`, "the hooks", hooks))
    const unknown = Object.keys(hooks).find((hook) => !HOOKS.includes(hook))
    if (unknown === undefined) return Effect.succeed(checked(hooks, subject))
    return Effect.die(new Error(`${subject} has an unknown hook "${unknown}". The hooks are ${HOOKS.join(", ")}.`))
  })
}

/**
 * The same hooks, where those that are called in the middle of other callers' work report a throw and go on. A get can do
 * without its copy.
 */
export const contained = (hooks: AnyHooks, report: (hook: string, thrown: unknown) => void): AnyHooks => {
  const guard =
    <A, B, T>(hook: string, run: (first: A, second: B) => T) =>
    (first: A, second?: B): T | undefined => {
      try {
        return run(first, second!)
      } catch (thrown) {
        return void report(hook, thrown)
      }
    }
  const { changed, copies } = hooks
  const find = (id: string) => {
    const copy = copies!.find(id) ?? undefined
    if (copy === undefined || (typeof copy.stamp === "string" && copy.entry?.origin === "local")) return copy
    throw new Options.Misreturned("find", "a copy that it was given to keep, or undefined", copy)
  }
  return {
    ...hooks,
    changed: changed && guard("changed", (event: FeedEvent) => changed(event)),
    copies: copies && {
      find: guard("copies", find),
      keep: guard("copies", (id: string, copy: Copy<unknown>) => copies.keep(id, copy)),
      drop: guard("copies", (id: string) => copies.drop(id)),
    },
  }
}

/** Joins the wrappers of one hook, first outermost. `undefined` when no strategy has that hook. */
const chain = <Handler>(wraps: ReadonlyArray<Wrap<Handler> | undefined>): Wrap<Handler> | undefined => {
  const present = wraps.filter((wrap) => wrap !== undefined)
  return present.length === 0 ? undefined : (base) => present.reduceRight((next, wrap) => wrap(next), base)
}

const asLoad = (call: AnyHooks["call"]): AnyHooks["load"] =>
  call && ((next) => (key) => call(Effect.suspend(() => next(key))))

/** All the strategies' hooks as one. With `batched`, the `call` hooks stand apart from the `load` hooks. */
export const joinHooks = (
  all: ReadonlyArray<AnyHooks>,
  { idOf, absent }: CacheContext<unknown, unknown, unknown>,
  batched: boolean,
  mayLoad: (fiber: Fiber.Fiber<unknown, unknown>) => boolean,
): AnyHooks => {
  const reading = all.map((hooks) => safeInLookups(hooks, idOf, absent, mayLoad))
  const schemes = all.flatMap((hooks) => hooks.tagScheme ?? [])
  return {
    get: chain(reading.map((hooks) => hooks.get)),
    read: chain(reading.map((hooks) => hooks.read)),
    peek: all.find((hooks) => hooks.read)?.peek,
    copies: all.find((hooks) => hooks.copies)?.copies,
    miss: chain(reading.map((hooks) => hooks.miss)),
    load: chain(all.flatMap((hooks) => (batched ? [hooks.load] : [hooks.load, asLoad(hooks.call)]))),
    call: chain(all.map((hooks) => hooks.call as Wrap<unknown> | undefined)) as AroundCall<unknown> | undefined,
    lifetime: chain(all.map((hooks) => hooks.lifetime)),
    lease: all.find((hooks) => hooks.lease)?.lease,
    tagScheme: schemes.length > 0 ? JSON.stringify(schemes.sort()) : undefined,
  }
}
