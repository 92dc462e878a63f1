import { randomUUID } from "node:crypto"
import type { Primary, PrimarySettings } from "../client/primary.ts"
import type { Recovery } from "../store/recovery.ts"
import { type Household, ServerAttendant } from "./attendant.ts"

/** A store's recovery, with the attendant for each new connection. */
export const makeRecovery = (
  settings: Omit<Household, "worker" | "memories">,
): Recovery & Pick<PrimarySettings, "attend"> => {
  const household: Household = { ...settings, worker: randomUUID(), memories: new Set() }
  const attendants = new WeakMap<Primary, ServerAttendant>()
  const of = (primary: Primary | undefined) => primary && attendants.get(primary)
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
