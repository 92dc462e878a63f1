/**
 * The `SqlClient` through which the feed uses a pool of node-postgres.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { clientOver, driverError, type SqlClient, type SqlConnection, type SqlError } from "../unstable.ts"
import type { Client, Pool } from "./pg.ts"

/** The application's own parsers must not apply. */
const types = { getTypeParser: () => String }

interface Result {
  readonly rows: ReadonlyArray<ReadonlyArray<unknown>>
}

const ignore = () => {}

/** A connection, and what gives it back. One whose statement was left unanswered, or that has broken, is closed. */
const hold = (client: Client) => {
  let held = true
  const release = (discard: boolean) => {
    if (!held) return
    held = false
    client.off("error", broke)
    client.release(discard)
  }
  const broke = () => release(true)
  client.on("error", broke)

  const values = (text: string, params: ReadonlyArray<unknown>) =>
    Effect.suspend(() => {
      // Closing the connection has ended its transaction.
      if (!held)
        return text === "ROLLBACK" ? Effect.succeed([]) : Effect.fail(driverError(new Error("connection lost")))
      const send = () =>
        client.query({ text, values: params, rowMode: "array", types }) as Promise<Result | Array<Result>>
      return Effect.tryPromise({ try: send, catch: driverError }).pipe(
        Effect.map((results) => [results].flat().at(-1)!.rows),
        // An error with no severity is the driver's, such as its `query_timeout`, and the server may still be at work.
        Effect.tapError(({ reason }) => Effect.sync(() => "severity" in Object(reason.cause) || broke())),
        Effect.catch((error) => (text === "ROLLBACK" ? Effect.as(Effect.sync(broke), []) : Effect.fail(error))),
        Effect.onInterrupt(() => Effect.sync(broke)),
      )
    })
  const connection = { executeValues: values, executeValuesUnprepared: values, executeUnprepared: values }
  return { connection: connection as Partial<SqlConnection> as SqlConnection, release }
}

/** Once the scope has closed, the connections that the feed has kept open do not keep the process alive. */
export const feedClient = (pool: Pool): Effect.Effect<SqlClient, never, Scope.Scope> =>
  Effect.gen(function* () {
    let closed = false
    // The feed leaves a connection idle at all times, and with no listener its loss would end the process.
    pool.on("error", ignore)
    yield* Effect.addFinalizer(() =>
      Effect.promise(async () => {
        closed = true
        for (let left = pool.idleCount; left > 0 && pool.idleCount > pool.waitingCount && !pool.ending; left--) {
          await pool.connect().then((client) => client.release(true), ignore)
        }
        pool.off("error", ignore)
      }),
    )

    const connect = Effect.callback<ReturnType<typeof hold>, SqlError>((resume, signal) => {
      pool.connect().then(
        (client) => (signal.aborted ? client.release(closed) : resume(Effect.succeed(hold(client)))),
        (error) => resume(Effect.fail(driverError(error))),
      )
    })
    const held = Effect.acquireRelease(connect, ({ release }) => Effect.sync(() => release(closed)), {
      interruptible: true,
    })
    return yield* clientOver(Effect.map(held, ({ connection }) => connection))
  })
