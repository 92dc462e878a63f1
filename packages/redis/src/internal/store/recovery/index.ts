import { randomUUID } from "node:crypto"
import type { Connection } from "../../client/connection.ts"
import type { Primary } from "../../client/primary.ts"
import { type Household, ServerAttendant } from "./attendant.ts"

/** What the rest of the store may know of its servers' past, and must tell of its changes. */
export interface Recovery {
  readonly attend: (connection: Connection, primary: Primary) => ServerAttendant
  /** The attendant of a primary's latest connection. */
  readonly of: (primary: Primary | undefined) => ServerAttendant | undefined
  /** Notes that an entry has changed on a primary. */
  readonly noteChanged: (primary: Primary, entry: string) => void
  /** Notes that a cache has been cleared, which concerns every primary. */
  readonly noteCleared: (base: string) => void
  /** Whether a primary may still hold filters from before a loss. */
  readonly doubtsFilters: (primary: Primary | undefined) => boolean
}

export const makeRecovery = (settings: Omit<Household, "worker" | "memories">): Recovery => {
  const household: Household = { ...settings, worker: randomUUID(), memories: new Set() }
  const attendants = new WeakMap<Primary, ServerAttendant>()
  const of: Recovery["of"] = (primary) => primary && attendants.get(primary)
  return {
    of,
    attend: (connection, primary) => {
      const attendant = new ServerAttendant(household, connection, primary, of(primary))
      attendants.set(primary, attendant)
      return attendant
    },
    noteChanged: (primary, entry) => of(primary)?.journal?.note(entry),
    noteCleared: (base) => {
      for (const { journal } of household.memories) journal.note(base)
    },
    doubtsFilters: (primary) => of(primary)?.memory?.incarnation.task !== undefined,
  }
}
