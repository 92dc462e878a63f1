import { Strategy } from "@seawall/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as Predicate from "effect/Predicate"
import type { Database } from "../../App.ts"
import type { Process } from "../sim/loop.ts"
import type { World } from "../sim/world.ts"
import { stepText, Unfit } from "./subject.ts"
import { CurrentCall, type Trace } from "./trace.ts"
import { copy } from "./values.ts"

/** How often a writer that waits for its turn looks again. */
const POLL_MS = 10

interface Transaction {
  readonly process: Process
  /** The load that it was opened in. A lookup runs outside its caller's transaction, as it does on SQL. */
  readonly load: Strategy.Load | undefined
  open: boolean
  /** The data with its updates, once it has made any. */
  draft: { readonly data: unknown } | undefined
}

const CurrentTransaction = Context.Reference<Transaction | undefined>("@seawall/testkit/CurrentTransaction", {
  defaultValue: () => undefined,
})

type AnyFiber = Fiber.Fiber<unknown, unknown>

const transactionOf = (fiber: AnyFiber) => {
  const transaction = fiber.getRef(CurrentTransaction)
  return transaction?.open && transaction.load === fiber.getRef(Strategy.CurrentLoad) ? transaction : undefined
}

const callOf = (fiber: AnyFiber) => (fiber.getRef(Strategy.CurrentLoad) ? undefined : fiber.getRef(CurrentCall))

/** Runs a callback of `db`, which must be done with the data when it returns. */
export const apply = <A>(f: (data: unknown) => A, data: unknown): A => {
  const result = f(data)
  if (!Predicate.isPromiseLike(result)) return result
  throw new Unfit("a callback of db.read or db.update returned a Promise. It must be synchronous.")
}

/** One process that uses the database. */
export interface Client {
  readonly node: string
  readonly process: Process
  /** How long a request takes that is made for no call. */
  readonly paceMs: () => number
  readonly onCommit: () => void
}

/** The database of one run. Committed data never changes: callbacks get copies. One writer has its turn at a time. */
export class DatabaseServer {
  private readonly world: World
  private readonly trace: Trace
  private writer: Transaction | undefined

  constructor(world: World, trace: Trace) {
    this.world = world
    this.trace = trace
  }

  connect(client: Client): Database<unknown> {
    const { trace } = this
    const now = () => ({ node: client.node, at: this.world.loop.stamp() })
    const current = (transaction?: Transaction) =>
      transaction?.draft ? transaction.draft.data : trace.dataAt(trace.commits.length)
    const commit = (fiber: AnyFiber, data: unknown) => {
      trace.commits.push({ ...now(), call: callOf(fiber), data })
      client.onCommit()
    }

    const read: Database<unknown>["read"] = (f) =>
      Effect.withFiber((fiber) =>
        this.request(client, fiber, "read", () => apply(f, copy(current(transactionOf(fiber))))),
      )

    const update: Database<unknown>["update"] = (f) =>
      Effect.withFiber((fiber) => {
        const step = callOf(fiber)?.step
        if (step?.do === "query")
          throw new Unfit(`the query ${stepText(step)} updates the database. Make it a command.`)
        return this.request(client, fiber, "write", () => {
          const transaction = transactionOf(fiber)
          const data = copy(current(transaction))
          const result = apply(f, data)
          // Copied again, since the result may point into it.
          if (transaction === undefined) commit(fiber, copy(data))
          else transaction.draft = { data: copy(data) }
          return result
        })
      })

    const transaction = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
      Effect.withFiber((fiber): Effect.Effect<A, E, R> => {
        const outer = transactionOf(fiber)
        if (outer !== undefined) {
          const { draft } = outer
          return Effect.onError(effect, () => Effect.sync(() => (outer.draft = draft)))
        }
        const own: Transaction = {
          process: client.process,
          load: fiber.getRef(Strategy.CurrentLoad),
          open: true,
          draft: undefined,
        }
        // A writer may be waiting for this very lookup, so a lookup takes its turn only when it updates.
        const begin = this.request(client, fiber, own.load ? "read" : "write", () => {})
        const end = (succeeded: boolean) => {
          own.open = false
          if (own.draft === undefined) return
          if (succeeded) commit(fiber, own.draft.data)
          else trace.rollbacks.push({ ...now(), call: callOf(fiber) })
        }
        return Effect.andThen(begin, effect).pipe(
          Effect.provideService(CurrentTransaction, own),
          Effect.onExit((exit) =>
            Exit.isSuccess(exit)
              ? this.request(client, fiber, "commit", () => end(true))
              : Effect.sync(() => end(false)),
          ),
        )
      })

    return { read, update, transaction }
  }

  /** Whether it is this writer's turn. A transaction keeps its turn until it ends or its process dies. */
  private takeTurn(transaction: Transaction | undefined): boolean {
    const { writer } = this
    if (writer !== transaction && writer?.open && !writer.process.dead) return false
    this.writer = transaction
    return true
  }

  /**
   * A read takes effect at once and its answer is slow, while any other request is slow to take effect. That leaves the
   * most room for races. A request whose sender has died or left by then has no effect.
   */
  private request<A>(
    client: Client,
    fiber: AnyFiber,
    kind: "read" | "write" | "commit",
    serve: () => A,
  ): Effect.Effect<A> {
    return Effect.callback<A>((resume) => {
      const { host, loop } = this.world
      const call = callOf(fiber)
      const millis = Math.max(1, call === undefined ? client.paceMs() : (call.step.dbMs ?? 1))
      let left = false
      const arrive = () => {
        if (left || client.process.dead) return
        if (kind === "write" && !this.takeTurn(transactionOf(fiber))) return host.after(POLL_MS, arrive)
        let answer: Effect.Effect<A>
        try {
          answer = Effect.succeed(serve())
        } catch (defect) {
          answer = Effect.die(defect)
        }
        client.process.after(kind === "read" ? millis : 1, () => resume(answer))
      }
      host.after(kind === "read" ? 0 : millis, arrive)
      return Effect.sync(() => {
        left = true
        this.trace.upsets.push({ node: client.node, at: loop.stamp() })
      })
    })
  }
}
