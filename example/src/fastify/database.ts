import { PGlite } from "@electric-sql/pglite"
import { PGLiteSocketServer } from "@electric-sql/pglite-socket"
import pg from "pg"

type Connected = (error: Error | undefined, client: pg.PoolClient | undefined, release: () => void) => void

/** PGlite is one session, and its server would mix the messages of two connections. So this pool lends one at a time. */
class TakingTurns extends pg.Pool {
  private last: Promise<unknown> = Promise.resolve()

  override connect(callback?: Connected): Promise<pg.PoolClient> {
    const lent = this.last.then(() => super.connect())
    const released = () => new Promise((resolve) => this.once("release", resolve))
    this.last = lent.then(released, () => {})
    if (callback)
      lent.then(
        (client) => callback(undefined, client, client.release),
        (error) => callback(error, undefined, () => {}),
      )
    return lent
  }
}

/** A pool on a Postgres in this process's memory, and what stops that. */
export const startEmbedded = async (): Promise<{ readonly pool: pg.Pool; readonly stop: () => Promise<void> }> => {
  const db = await PGlite.create()
  const server = new PGLiteSocketServer({ db, host: "127.0.0.1", port: 0, maxConnections: 2 })
  await server.start()
  return {
    pool: new TakingTurns({ connectionString: `postgres://postgres@${server.getServerConn()}/postgres` }),
    stop: () => server.stop().then(() => db.close()),
  }
}
