/**
 * Shows the statements of a pool of node-postgres to the lookups that send them, and settles after each COMMIT.
 *
 * @module
 */
import { CacheWriter, Strategy } from "@seawall/core"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { Refusal } from "../analysis/terms.ts"
import type { ClientParts } from "../tracking/client.ts"
import type { ConnectionState } from "../tracking/connectionState.ts"
import { FAILED } from "../tracking/lookups.ts"
import type { Step } from "../tracking/steps.ts"
import type { Config } from "./pg.ts"

/** What a statement whose text is not given may do. */
const UNKNOWN: ReadonlyArray<Step> = [{ does: "rows" }]

const CURSOR = new Refusal(
  "not_understood",
  "it reads through a cursor or a stream, whose failure would not be seen. Use a plain query.",
)

const STRAY = new Refusal(
  "other_client",
  "a query ran in the async context of a lookup that had ended, and may have been this one's, as behind a queue. Wrap each job of the queue in AsyncResource.bind.",
)

/** The code that is calling the pool. */
export interface Sender {
  /** Whether it is part of a load, tracked or not. */
  readonly loading: boolean
  readonly tracked: ReadonlyArray<Strategy.Load>
  /** The cache's `write` or transaction that it is inside, if any. */
  readonly change: () => object | undefined
  readonly keepOutOfStore: () => void
  /** Sends a statement within the call. What it has committed shows in the caches before the Promise settles. */
  readonly send: (state: ConnectionState, statement: Statement, send: () => Promise<unknown>) => Promise<unknown>
  /** For a cursor or a stream, whose end is not seen. It gives what to call once the connection is given back. */
  readonly submit: (state: ConnectionState, statement: Statement) => () => void
}

export interface Statement {
  readonly text: string
  readonly params: ReadonlyArray<unknown>
  readonly steps: ReadonlyArray<Step>
}

/** Reads the arguments of `query` as node-postgres does. */
export const statementOf = ({ stepsOf }: ClientParts, given: unknown, values: unknown): Statement => {
  const config: Config = typeof given === "string" ? { text: given } : ((given as Config)?.cursor ?? given ?? {})
  const params = values && !Predicate.isFunction(values) ? values : config.values
  const text = typeof config.text === "string" ? config.text : undefined
  return {
    text: text ?? "",
    params: Array.isArray(params) ? params : [],
    steps: text === undefined ? UNKNOWN : stepsOf(text),
  }
}

/** The server has answered a lone statement with an ERROR, so it has committed nothing. */
const wasRefused = (error: unknown, { steps }: Statement) =>
  steps.length === 1 && Predicate.hasProperty(error, "severity") && error.severity === "ERROR"

export const senderOf = ({ follower, lookups }: ClientParts, context: Context.Context<never>): Sender => {
  const runSync = Effect.runSyncWith(context)
  const enclosing = runSync(Strategy.enclosingLoad)
  const load = enclosing?.ended ? undefined : enclosing
  const asSender = <A>(effect: Effect.Effect<A>) => Effect.provideService(effect, Strategy.CurrentLoad, load)
  const settle = (settling: Effect.Effect<void>) =>
    Effect.runPromiseWith(context)(asSender(Effect.andThen(Strategy.expectChange, settling)))
  const tracked = load === undefined ? [] : runSync(asSender(lookups.current))

  const show = (state: ConnectionState, { text, params, steps }: Statement) => {
    if (enclosing?.ended && steps.some(({ does }) => does === "read")) lookups.refuse(lookups.running(), STRAY)
    lookups.show(tracked, state, text, params, steps)
    return state.note(steps, params)
  }

  return {
    loading: load !== undefined,
    tracked,
    change: () => runSync(CacheWriter.enclosing),
    keepOutOfStore: () => runSync(asSender(Strategy.keepOutOfStore)),
    send: async (state, statement, send) => {
      let due = show(state, statement)
      try {
        return await send()
      } catch (error) {
        lookups.refuse(tracked, FAILED)
        if (wasRefused(error, statement)) due = undefined
        throw error
      } finally {
        if (due !== undefined) await settle(follower.settle(due))
      }
    },
    submit: (state, statement) => {
      lookups.refuse(tracked, CURSOR)
      const due = show(state, statement)
      return () => void (due && settle(follower.settleLater(due)))
    },
  }
}
