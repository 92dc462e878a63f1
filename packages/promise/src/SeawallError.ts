/** Why a call failed. */
export type ErrorCode =
  /** The load ran for longer than `loadTimeout`. */
  | "LOAD_TIMEOUT"
  /** Other processes were loading the key for longer than the mutex's `maxWait`. */
  | "LOCK_TIMEOUT"
  /** The circuit breaker is open, so the load was not called. */
  | "CIRCUIT_OPEN"
  /** The bulkhead and its queue are full. */
  | "OVERLOADED"
  /** The store did not answer a change. See `mutationRan`. */
  | "STORE_UNAVAILABLE"
  /** The key or the tag is of no allowed kind, or is too long. */
  | "INVALID_KEY"
  /** The value does not fit the cache's schema, or would not come back as it is. */
  | "INVALID_VALUE"
  /** An option is wrong or unknown. */
  | "INVALID_OPTION"
  /** Redis or Postgres could never work as it is set up, as with a wrong password or a missing table. */
  | "SETUP"
  /** It came after `close`. */
  | "CLOSED"
  /** The program has used Seawall in a way that cannot work. */
  | "MISUSE"

/** Each of Seawall's own errors. Its message gives the cause and the remedy, and no key, value or password. */
export class SeawallError extends Error {
  override readonly name = "SeawallError"
  readonly code: ErrorCode
  /** True where a write has changed your data before the store failed. Do not retry it then. */
  readonly mutationRan: boolean

  constructor(
    code: ErrorCode,
    message: string,
    options?: { readonly cause?: unknown; readonly mutationRan?: boolean },
  ) {
    super(message, options)
    this.code = code
    this.mutationRan = options?.mutationRan ?? false
  }
}
