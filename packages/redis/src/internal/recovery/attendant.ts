import { StoreError } from "@seawall/core"
import type { Address } from "../client/access.ts"
import type { Connection } from "../client/connection.ts"
import { ELSEWHERE, isRefusal } from "../client/failures.ts"
import type { Incidents } from "../client/incidents.ts"
import type { Attendant, Beat, Primary } from "../client/primary.ts"
import { invoke, sendCall } from "../client/script.ts"
import { type Mode, vetKind } from "../client/serverKind.ts"
import { HEARTBEAT } from "../lua/incarnation.ts"
import type { StoreNames } from "../store/names.ts"
import type { Server } from "../store/recovery.ts"
import { vetCommands, vetRole } from "./vetting.ts"
import { type Anchor, anchorOfNode, wholeServer } from "./anchor.ts"
import { openRecord, type RawReading, type Reading, toJson, toReading } from "./incarnation.ts"
import type { Journal } from "./journal.ts"
import { Memory } from "./memory.ts"
import { type Case, type Present, recover, work } from "./recover.ts"
import { makeRepairs } from "./repairs.ts"

/** What all the attendants of one store share. */
export interface Household {
  readonly names: StoreNames
  readonly mode: Mode
  readonly timeoutMs: number
  readonly dial: (announced: Address) => Address
  /** Asks again who the primaries are, and closes the connections of any that no longer is one. */
  readonly rediscover: () => Promise<void>
  readonly incidents: Incidents
  readonly worker: string
  /** The latest memory of each primary's data, whichever server has that by now. */
  readonly memories: Set<Memory>
}

/** Looks after one connection's server: vets it, sees that any loss is made good, and keeps up its pulse. */
export class ServerAttendant implements Attendant, Server {
  /** `undefined` until the server is admitted, and while it serves no hash slot. */
  memory: Memory | undefined
  private readonly household: Household
  private readonly connection: Connection
  private readonly primary: Primary
  /** The memory of this primary's last connection. */
  private readonly former: Memory | undefined
  /** What it knew of the data, and the incarnation that it has found, while any loss is being made good. */
  private earlier: Memory | undefined
  private found: string | undefined
  private anchor: Anchor
  private anchoredFor: number | undefined
  private clock: Pick<Reading, "serverNow" | "receivedAt"> = { serverNow: 0, receivedAt: 0 }
  private sweeping = false

  constructor(household: Household, connection: Connection, primary: Primary, last: ServerAttendant | undefined) {
    this.household = household
    this.connection = connection
    this.primary = primary
    this.former = last?.memory ?? last?.former
    this.anchor = wholeServer(household.names)
    connection.signal.addEventListener("abort", () => {
      if (this.memory !== undefined) this.memory.lostAt = performance.now()
    })
  }

  get incarnationId(): string | undefined {
    return this.memory?.incarnation.id ?? this.found
  }

  /** Where this server's changes are noted. */
  get journal(): Journal | undefined {
    return (this.memory ?? this.earlier)?.journal
  }

  nodeId(): string | undefined {
    return this.anchor.nodeId
  }

  serverNow(): number {
    return this.clock.serverNow + Math.floor(performance.now() - this.clock.receivedAt)
  }

  setClock(serverNow: number): void {
    this.clock = { serverNow, receivedAt: performance.now() }
  }

  async admit(onVetted: () => void, onDelay: (why: StoreError) => void): Promise<void> {
    const { connection, household } = this
    const { memories, mode, names } = household
    const role = await vetKind(connection, mode)
    if (role === "master") await this.findAnchor()
    await vetCommands(connection, names, mode, role === "master" ? this.anchor.record : undefined)
    vetRole(connection, role)
    const { record } = this.anchor
    if (record === undefined) return

    const inherited = [...memories].filter((memory) => this.anchor.serves(memory.record))
    const earlier = inherited.toSorted((a, b) => b.lastBeatAt - a.lastBeatAt)[0] ?? this.former
    const at = this.caseFor(record, earlier)
    // A primary that was replaced after a crash comes back thinking that it still is one.
    if (this.former !== undefined && !(await at.record.isSealed(this.former.incarnation.id)))
      await household.rediscover()
    const onExamined = (reading: Present) => {
      this.clock = reading
      this.found = reading.incarnation.id
      onVetted()
    }
    this.earlier = earlier
    const { incarnation, pulse } = await recover(at, onExamined, onDelay)
    if (earlier !== undefined && earlier.incarnation.id !== incarnation.id && earlier.replayedInto !== incarnation.id) {
      // Whoever vouched may not have heard all that this process did.
      const since = earlier.lostSince(incarnation)
      await at.repairs.replay(earlier.journal.since(since))
      await at.repairs.addToFilters([...memories].flatMap(({ journal }) => journal.since(since)))
    }
    for (const memory of [...inherited, this.former]) if (memory !== undefined) memories.delete(memory)
    memories.add((this.memory = new Memory(record, incarnation, pulse, earlier)))
  }

  async beat(beat: Beat): Promise<void> {
    try {
      if (this.primary.lastHashSlot !== this.anchoredFor) await this.findAnchor()
      await this.pulse(beat)
    } catch (error) {
      // Either the record's hash slot is moving, or the server has been demoted.
      if (!isRefusal(error, ELSEWHERE)) throw error
      await this.beatWithoutRecord(beat)
      await this.findAnchor()
    }
  }

  private caseFor(record: string, memory: Memory | undefined): Case {
    const { connection, anchor, household } = this
    const repairs = makeRepairs(connection, household.names, household.mode, anchor)
    return { ...household, connection, anchor, record: openRecord(connection, record), repairs, memory }
  }

  private async findAnchor(): Promise<void> {
    const { mode, names, dial } = this.household
    this.anchoredFor = this.primary.lastHashSlot
    if (mode === "cluster") this.anchor = await anchorOfNode(this.connection, this.primary.address, names, dial)
  }

  private async beatWithoutRecord({ echo }: Beat): Promise<void> {
    const { connection } = this
    vetRole(connection, await vetKind(connection, this.household.mode))
    if (echo !== undefined) await connection.send({ name: "publish", args: echo })
  }

  private async pulse(beat: Beat): Promise<void> {
    const { send, label } = this.connection
    if (this.anchor.record === undefined) return this.beatWithoutRecord(beat)
    const record = openRecord(this.connection, this.anchor.record)
    // On one connection the server is the same, so its incarnation goes with the record to any new hash slot.
    const hasMoved = this.memory?.record !== record.name
    this.memory ??= new Memory(record.name, await record.begin([]), 0, undefined)
    const { memory } = this
    const known = memory.incarnation
    const args = [toJson(known), String(memory.pulse), hasMoved ? "1" : "0", ...(beat.echo ?? [])]
    const call = invoke(HEARTBEAT, [record.name], args)
    const sentAt = memory.beating()
    const raw = await send<RawReading>(call).catch(async (error) => {
      if (!isRefusal(error, /^NOSCRIPT/)) throw error
      // Whatever has removed this script has removed the seal too, and a newcomer would take that for a restart.
      await record.seal(known.id)
      return sendCall<RawReading>(send, call)
    })
    const reading = (this.clock = toReading(raw))
    const { incarnation } = reading
    // After a flush or an eviction, a process that knew nothing may have been the first to write a record.
    const isFresh = async () => incarnation?.past.length === 0 && (await record.isSealed(incarnation.id))
    const goesOn = incarnation?.id === known.id ? reading.pulse > memory.pulse : await isFresh()
    if (!goesOn || incarnation === undefined) throw new StoreError({ message: `${label} may have lost changes` })

    if (memory.record !== record.name) send({ name: "del", args: [memory.record] }).catch(() => {})
    memory.record = record.name
    this.household.memories.add(memory)
    memory.beaten(incarnation, reading.pulse, sentAt, beat.hearingSince)
    if (incarnation.task !== undefined && !this.sweeping) void this.sweepFilters(memory, { ...reading, incarnation })
  }

  /** Works on what is left of a repair while that is this process's to do. The next heartbeat tries again. */
  private async sweepFilters(memory: Memory, first: Present): Promise<void> {
    const at = this.caseFor(memory.record, undefined)
    const { id } = first.incarnation
    this.sweeping = true
    let reading: Reading | undefined = first
    while (reading?.incarnation?.id === id) {
      reading = await work(at, reading as Present).catch(() => undefined)
    }
    this.sweeping = false
  }
}
