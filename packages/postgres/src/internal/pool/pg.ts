/**
 * What is used of node-postgres. It is the application's own, and is never imported.
 *
 * @module
 */

export interface Config {
  readonly text?: unknown
  readonly values?: unknown
  readonly callback?: unknown
  /** A cursor or a stream has this, and speaks to the connection itself. */
  readonly submit?: unknown
  /** That of a stream of rows. */
  readonly cursor?: Config
}

interface Shared {
  query(config: unknown, ...rest: ReadonlyArray<unknown>): Promise<unknown>
  on(event: "error", listener: (error: Error) => void): unknown
  off(event: "error", listener: (error: Error) => void): unknown
}

export interface Client extends Shared {
  /** A truthy argument closes the connection. Each checkout has a function of its own, which throws when called twice. */
  readonly release: (discard?: unknown) => void
}

export interface Pool extends Shared {
  readonly options: { readonly max: number; readonly connectionTimeoutMillis?: number | undefined }
  readonly idleCount: number
  readonly waitingCount: number
  readonly ending: boolean
  connect(): Promise<Client>
  end(): Promise<void>
}
