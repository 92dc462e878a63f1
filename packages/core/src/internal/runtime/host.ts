/**
 * What is taken from Node, Bun or Deno. It is reached without an import, so that the package also loads where these
 * modules do not exist, as Effect does. There is then no `AsyncLocalStorage` to keep apart.
 *
 * @module
 */
import * as Context from "effect/Context"
import * as Scheduler from "effect/Scheduler"

interface Resource {
  runInAsyncScope<A>(code: () => A): A
}

/** The part of `AsyncLocalStorage` that is used. */
export interface AsyncStorage<T> {
  run<A>(store: T, code: () => A): A
  getStore(): T | undefined
  disable(): void
}

interface Builtins {
  readonly "node:async_hooks": {
    readonly AsyncResource: new (type: string) => Resource
    readonly AsyncLocalStorage: new <T>() => AsyncStorage<T>
  }
  readonly "node:timers/promises": { readonly scheduler?: { yield?(): Promise<void> } }
}

const builtin = <Name extends keyof Builtins>(name: Name): Builtins[Name] | undefined =>
  (globalThis as { process?: { getBuiltinModule?: (name: Name) => Builtins[Name] } }).process?.getBuiltinModule?.(name)

const hooks = builtin("node:async_hooks")

/** The stores that every `AsyncLocalStorage` had at one moment. */
export type AsyncScope = Resource

const noScope: AsyncScope = { runInAsyncScope: (code) => code() }

export const captureAsyncScope = (): AsyncScope => (hooks ? new hooks.AsyncResource("seawall") : noScope)

// A framework may import this module inside its first request, and Node has no call that leaves every store at once.
// So the stores are taken off the resource, where Node keeps them under symbols of these names.
const STORE_SYMBOLS = ["kResourceStore", "context_frame"]

/** A scope with no store at all. */
export const blankScope: AsyncScope = /* @__PURE__ */ (() => {
  const scope = captureAsyncScope()
  for (const symbol of Object.getOwnPropertySymbols(scope)) {
    if (STORE_SYMBOLS.includes(symbol.description!)) Reflect.set(scope, symbol, undefined)
  }
  return scope
})()

/** A scope with the same stores, which an `enterWith` inside it changes for nobody else. */
export const branchOf = (scope: AsyncScope): AsyncScope => scope.runInAsyncScope(captureAsyncScope)

export const makeAsyncStorage = <T>(): AsyncStorage<T> | undefined => hooks && new hooks.AsyncLocalStorage<T>()

const timers = builtin("node:timers/promises")?.scheduler

/** Effect's scheduler, on the one way to reach the event loop's next turn that fake timers leave alone. */
const unfaked =
  timers?.yield &&
  new Scheduler.MixedScheduler("async", (task) => {
    let cancelled = false
    void timers.yield!().then(() => cancelled || task())
    return () => {
      cancelled = true
    }
  })

/** The same services, with a scheduler that runs on under a test's fake timers. One that the user chose stays. */
export const withUnfakedScheduler = <R>(context: Context.Context<R>): Context.Context<R> =>
  unfaked && Context.get(context, Scheduler.Scheduler) === Context.get(Context.empty(), Scheduler.Scheduler)
    ? Context.add(context, Scheduler.Scheduler, unfaked)
    : context
