import { CacheError, CacheStore, Options, type Store, Strategy } from "@seawall/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as Schedule from "effect/Schedule"
import type * as Scope from "effect/Scope"
import fc from "fast-check"
import type { App, CallStep, Database, Operation } from "../../App.ts"
import { copy, show } from "./values.ts"

/** An application whose types are erased. `App` has checked that its parts fit. */
export type AnyApp = App<unknown, unknown, Record<string, unknown>, Record<string, unknown>>

/** Runs a call on one built service. */
export type Perform = (step: CallStep) => Effect.Effect<unknown, unknown>

/** The application cannot be checked as it is written. */
export class Unfit extends Error {
  constructor(message: string) {
    super(`Laws.checkApp: ${message}`)
  }
}

/** Refuses something that did not end on virtual time. */
export const stuck = (what: string): Unfit =>
  new Unfit(
    `${what}. It probably waits for a Promise or real I/O, which never ends on virtual time. Reach the data through db, wait with Effect.sleep, and build the caches on the CacheStore that node is given.`,
  )

export const OWN_STORE_ADVICE =
  "Leave the store's Layer out of what node builds: the check gives each process a CacheStore that they all share."

export const stepText = ({ name, input }: CallStep): string => `${name}(${input === undefined ? "" : show(input, 40)})`

const asEffect = <A, E, R>(label: string, result: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> => {
  if (Effect.isEffect(result)) return result
  throw new Unfit(
    `${label} must return an Effect, but returned ${Predicate.isPromiseLike(result) ? "a Promise" : show(result)}.`,
  )
}

/** An application with its options checked, and with the services that it needs. */
export interface Subject {
  readonly app: AnyApp
  readonly services: Context.Context<never>
  /** Builds the service, with these strategies on each of its caches. */
  readonly build: (
    db: Database<unknown>,
    store: Store.Service,
    strategies: ReadonlyArray<Strategy.Strategy>,
  ) => Effect.Effect<Perform, never, Scope.Scope>
}

export const isArbitrary = (input: unknown): input is fc.Arbitrary<unknown> =>
  input instanceof fc.Arbitrary || Predicate.hasProperty(input, "generate")

const checkOperations = (label: string, operations: Record<string, Operation<unknown, unknown>>): void => {
  const entries = Object.entries(operations ?? {})
  if (entries.length === 0) Options.refuse(label, "an object with at least one operation", operations)
  for (const [name, operation] of entries) {
    Options.callback(`${label}.${name}.run`, operation?.run)
    const { input } = operation
    if (input === undefined || isArbitrary(input) || (Array.isArray(input) && input.length > 0)) continue
    Options.refuse(`${label}.${name}.input`, "a list that is not empty, or a fast-check arbitrary", input)
  }
}

export const prepare = (app: AnyApp, services: Context.Context<never>): Subject => {
  Options.callback("Laws.checkApp: data", app.data)
  Options.callback("Laws.checkApp: node", app.node)
  checkOperations("Laws.checkApp: commands", app.commands)
  checkOperations("Laws.checkApp: queries", app.queries)

  const run = (service: unknown, step: CallStep) => {
    const operations = step.do === "command" ? app.commands : app.queries
    if (!Object.hasOwn(operations, step.name)) throw new Unfit(`the application has no ${step.do} "${step.name}".`)
    return asEffect(`the run of ${step.do} "${step.name}"`, operations[step.name]!.run(service, copy(step.input)))
  }

  const build: Subject["build"] = Effect.fnUntraced(function* (db, store, strategies) {
    // With the memo map of whoever runs the check, the processes would share the Layers that it has built.
    const layered = yield* Layer.buildWithMemoMap(
      Strategy.layer(...strategies),
      Layer.makeMemoMapUnsafe(),
      yield* Effect.scope,
    )
    const context = Context.add(layered, CacheStore, store)
    // A process that cannot start without the store is started again, as its supervisor would.
    const service = yield* Effect.suspend(() => asEffect("node", app.node(db))).pipe(
      Effect.retry({ while: (error) => error instanceof CacheError, schedule: Schedule.spaced(1_000), times: 60 }),
      Effect.provideContext(context),
      Effect.orDie,
    )
    return (step: CallStep) => Effect.provideContext(Effect.scoped(Effect.suspend(() => run(service, step))), context)
  })
  return { app, services, build }
}
