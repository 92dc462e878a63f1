/**
 * After a failover the old primary may go on answering, so no process may start on the new one while another still uses
 * the old. Each uses a primary only within a term of asking the Sentinels, and waits out a term before it follows them
 * to another. Meanwhile it listens to the old one, and so hears the last changes that were made there.
 *
 * @module
 */
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises"
import { type Access, type Address, formatAddress } from "./access.ts"
import type { Connection } from "./connection.ts"
import { fieldsOf } from "./serverKind.ts"
import { makeEnquirer, mostTelling, type Topology } from "./topology.ts"

/** Short, so that a change's patience outlasts a handover. */
const TERM_MS = 500
/** Allows for a change that was on its way when a term ended. */
const HANDOVER_MS = TERM_MS + 50
/** A Sentinel that takes longer is not waited for, and its answer counts in the next round. */
const ANSWER_MS = 200

interface Opinion {
  readonly epoch: number
  readonly address: Address
}

export const sentinel = (options: {
  readonly name: string
  readonly sentinels: ReadonlyArray<Address>
  readonly access: Access
  readonly sentinelAccess: Access
  readonly translate?: Topology["translate"]
}): Topology => {
  const { name, sentinels, access, translate } = options
  const enquirer = makeEnquirer(() => options.sentinelAccess, "sentinel")
  const answers = new Map<Address, Opinion | Error>()
  const unanswered = new Set<Address>()
  let followed: Opinion | undefined
  let handoverUntil = 0

  // The epoch is read first. During a failover only the second question names the promoted server.
  const opinion = async ({ send }: Connection): Promise<Opinion> => {
    const [master, [host, port]] = await Promise.all([
      send<Array<string>>({ name: "sentinel", args: ["MASTER", name] }),
      send<[string, string]>({ name: "sentinel", args: ["GET-MASTER-ADDR-BY-NAME", name] }),
    ])
    return { epoch: Number(fieldsOf(master)["config-epoch"]), address: { host, port: Number(port) } }
  }

  const discover: Topology["discover"] = async (live, timing) => {
    const ask = async (address: Address) => {
      unanswered.add(address)
      answers.set(address, await enquirer.ask(address, timing, opinion).catch((error: Error) => error))
      unanswered.delete(address)
    }
    const round = Promise.all(sentinels.filter((address) => !unanswered.has(address)).map(ask))
    // Timers run before sockets are polled, so an answer that has already arrived gets one more turn.
    await (followed === undefined ? round : Promise.race([round, sleep(ANSWER_MS).then(() => nextTurn())]))

    const opinions = [...answers.values()].filter((answer): answer is Opinion => !(answer instanceof Error))
    const newest = opinions.toSorted((a, b) => b.epoch - a.epoch)[0] ?? followed
    if (newest === undefined) throw mostTelling([...answers.values()])
    const old = followed ?? newest
    // A Sentinel that lags must not lead back to an old primary. One that was rebuilt counts once the primary is lost.
    followed = newest.epoch < old.epoch && live.size > 0 ? old : newest
    if (formatAddress(followed.address) !== formatAddress(old.address)) {
      handoverUntil = performance.now() + HANDOVER_MS
      return live.size > 0 ? [{ address: old.address, from: 0, to: -1 }] : []
    }
    if (handoverUntil > performance.now()) await sleep(handoverUntil - performance.now())
    return [{ address: followed.address, from: 0, to: 0 }]
  }

  return {
    mode: "standalone",
    db: access.db,
    accessTo: () => access,
    translate,
    discover,
    termMs: TERM_MS,
    close: enquirer.close,
  }
}
