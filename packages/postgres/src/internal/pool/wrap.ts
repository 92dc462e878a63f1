/**
 * A pool of node-postgres that acts as the one it wraps. All but lookups and the feed share one connection fewer, so a
 * transaction can wait for a load, or settle its COMMIT, however many others do.
 *
 * @module
 */
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { ClientParts } from "../tracking/client.ts"
import { ConnectionState } from "../tracking/connectionState.ts"
import type { Client, Config, Pool } from "./pg.ts"
import { makeQueue } from "./queue.ts"
import { type Sender, senderOf, type Statement, statementOf } from "./statements.ts"

const BARE_BEGIN =
  "A BEGIN on the pool would leave its transaction to whoever gets that connection next. Send it on a client from pool.connect()."

const TOO_EARLY =
  "A cache's write inside a database transaction would invalidate before the COMMIT, and leave the old value cached. Put CacheWriter.transaction round the whole transaction."

const opensTransaction = ({ steps }: Statement) =>
  steps.findLast(({ does }) => does === "begin" || does === "commit" || does === "rollback")?.does === "begin"

const writes = ({ steps }: Statement) => steps.some(({ does }) => does === "rows")

const overriding = <T extends object>(target: T, members: () => object): T =>
  new Proxy(target, { get: (_, name) => Reflect.get(Object.hasOwn(members(), name) ? members() : target, name) })

/** Gives the Promise, or else calls back. That is in the caller's async context, and not that of whoever freed a connection. */
const answer = <A>(promise: Promise<A>, callback: unknown, more: (result: A) => Array<unknown> = () => []) =>
  Predicate.isFunction(callback)
    ? void promise.then((result) => callback(null, result, ...more(result)), callback as never)
    : promise

/** A `query` in each of node-postgres's forms, from one that takes no callback. */
const inEachForm =
  (query: (config: unknown, values: unknown) => Promise<unknown>) =>
  (config: unknown, ...rest: Array<unknown>) => {
    const own = (config as Config | undefined)?.callback
    const plain = own ? Object.create(config as Config, { callback: { writable: true } }) : config
    return answer(
      query(plain, Predicate.isFunction(rest[0]) ? undefined : rest[0]),
      rest.findLast(Predicate.isFunction) ?? own,
    )
  }

export interface PoolParts extends ClientParts {
  readonly context: Context.Context<never>
  /** Ends the feed, which comes before the pool's own end. */
  readonly stop: Effect.Effect<void>
  /** Makes the error for a statement that is refused. */
  readonly misuse: (message: string) => Error
}

export const wrapPool = (pool: Pool, parts: PoolParts): object => {
  const { context, stop, misuse } = parts
  const shared = new ConnectionState("pool", false)
  const queue = makeQueue(pool.options.max - 1, pool.options.connectionTimeoutMillis)
  /** One wrapper for each connection, since Kysely tells connections apart by it. Its members are the last checkout's. */
  const wrappers = new WeakMap<Client, { wrapper: Client; members: object }>()

  const lend = (client: Client, holder: Sender, leave: () => void): Client => {
    const { release } = client
    const state = new ConnectionState(holder.tracked, false, shared)
    const afterwards: Array<() => void> = []
    /** The cache's change that the open transaction began in. Any other ends before its COMMIT. */
    let around: object | undefined
    const query = inEachForm((config, values) => {
      const [sender, statement] = [senderOf(parts, context), statementOf(parts, config, values)]
      const change = sender.change()
      if (!state.inTransaction) around = change
      else if (sender.loading && !holder.loading) sender.keepOutOfStore()
      else if (change !== undefined && change !== around && writes(statement)) return Promise.reject(misuse(TOO_EARLY))
      return sender.send(state, statement, () => client.query(config, values))
    })
    const members = {
      query: (config: Config | undefined, ...rest: Array<unknown>) => {
        if (!Predicate.isFunction(config?.submit)) return query(config, ...rest)
        afterwards.push(senderOf(parts, context).submit(state, statementOf(parts, config, undefined)))
        return client.query(config, ...rest)
      },
      release: (discard: unknown) => {
        // Whoever got it next would read the uncommitted rows, and the feed would commit them.
        release(discard || state.inTransaction)
        state.release()
        leave()
        for (const settle of afterwards) settle()
      },
    }
    const known = wrappers.get(client) ?? { wrapper: overriding(client, (): object => known.members), members }
    wrappers.set(client, Object.assign(known, { members }))
    return known.wrapper
  }

  const checkOut = async () => {
    const holder = senderOf(parts, context)
    const leave = holder.loading ? () => {} : queue.leave
    if (!holder.loading) await queue.enter()
    try {
      return lend(await pool.connect(), holder, leave)
    } catch (error) {
      leave()
      throw error
    }
  }

  const members = {
    connect: (callback: unknown) => answer(checkOut(), callback, ({ release }) => [release]),
    query: inEachForm((config, values) => {
      const [sender, statement] = [senderOf(parts, context), statementOf(parts, config, values)]
      if (opensTransaction(statement)) return Promise.reject(misuse(BARE_BEGIN))
      const send = () => pool.query(config, values)
      // It may wait for a row that a transaction has locked, which is waiting for a load.
      const inTurn = () => queue.enter().then(() => send().finally(queue.leave))
      return sender.send(shared, statement, sender.loading ? send : inTurn)
    }),
    end: (callback: unknown) =>
      answer(
        Effect.runPromiseWith(context)(stop).then(() => pool.end()),
        callback,
      ),
    get waitingCount() {
      return pool.waitingCount + queue.waiting()
    },
  }
  return overriding(pool, () => members)
}
