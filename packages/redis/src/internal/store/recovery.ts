import type { Primary } from "../client/primary.ts"

/** What is known of the server at the other end of a primary's latest connection. */
export interface Server {
  readonly incarnationId: string | undefined
  /** A time, in the server's milliseconds, that its clock has surely reached. */
  readonly serverNow: () => number
  /** Takes note of the server's time, which has just arrived. */
  readonly setClock: (serverNow: number) => void
}

/** What the store may know of its servers' past, and must tell of its changes. */
export interface Recovery {
  readonly of: (primary: Primary) => Server | undefined
  /** Notes that an entry has changed on a primary. */
  readonly noteChanged: (primary: Primary, entry: string) => void
  /** Notes that a cache has been cleared, which concerns every primary. */
  readonly noteCleared: (base: string) => void
  /** Whether a primary may still hold filters from before a loss. */
  readonly doubtsFilters: (primary: Primary | undefined) => boolean
}
