import { Store } from "@seawall/core"
import { type Incarnation, type Reading, type Remnant, remnantIn } from "./incarnation.ts"
import { Journal } from "./journal.ts"

/** How far back a process remembers, and for how long after losing a server it may vouch for it. */
const REMEMBERED_MS = 30_000
/** Another process's last heartbeat may follow this one's by a period, and a little more on a busy machine. */
const PULSE_SLACK_MICROS = 1_000_000

interface Heartbeat {
  readonly id: string
  readonly pulse: number
  readonly sentAt: number
}

/** What this process knows of the data on one primary. It passes from each connection to the next, and to an heir. */
export class Memory {
  readonly journal: Journal
  /** The incarnation that it last believed, the pulse that it last saw, and where the record was. */
  incarnation: Incarnation
  pulse: number
  record: string
  /** When the connection ended. */
  lostAt: number | undefined
  /** The incarnation that its journal has been replayed into. */
  replayedInto: string | undefined
  private heartbeats: ReadonlyArray<Heartbeat>
  private hearingSince = Infinity
  /** When the heartbeat that has no answer yet was sent. */
  private askedAt = Infinity

  constructor(record: string, incarnation: Incarnation, pulse: number, earlier: Memory | undefined) {
    this.record = record
    this.incarnation = incarnation
    this.pulse = pulse
    this.journal = new Journal(earlier?.journal)
    this.heartbeats = earlier?.heartbeats ?? []
  }

  get lastBeatAt(): number {
    return this.heartbeats.at(-1)?.sentAt ?? -Infinity
  }

  /** Takes note that a heartbeat is sent now, and gives the time. */
  beating(): number {
    this.askedAt = performance.now()
    this.journal.turn(this.askedAt)
    return this.askedAt
  }

  /** Takes note of a heartbeat that was answered. */
  beaten(incarnation: Incarnation, pulse: number, sentAt: number, hearingSince: number | undefined): void {
    const oldest = sentAt - REMEMBERED_MS
    this.incarnation = incarnation
    this.pulse = pulse
    this.hearingSince = hearingSince ?? Infinity
    this.askedAt = Infinity
    this.heartbeats = [
      ...this.heartbeats.filter((beat) => beat.sentAt >= oldest),
      { id: incarnation.id, pulse, sentAt },
    ]
    this.journal.forgetBefore(oldest)
  }

  /** A time such that all that was noted before it is in the remnant's data. */
  private safeUntil(remnant: Remnant | undefined): number {
    const survived = ({ id, pulse }: Heartbeat) => id === remnant?.[0] && pulse <= remnant[1]
    return this.heartbeats.findLast(survived)?.sentAt ?? -Infinity
  }

  /** From when the changes that it remembers may be missing in a later incarnation. */
  lostSince(later: Incarnation): number {
    return this.safeUntil(remnantIn(later, this.incarnation.id))
  }

  /** Whether it heard all that the server did from the remnant's pulse until it lost the server, a short while ago. */
  canVouch(remnant: Remnant | undefined, timeoutMs: number): boolean {
    if (remnant?.[0] !== this.incarnation.id) return false
    const now = performance.now()
    const from = this.safeUntil(remnant)
    const heardAll = from >= this.hearingSince && from >= this.journal.overflowedAt
    // A server that went on without this process, while that was frozen or cut off, did things that it never heard.
    const lostAt = this.lostAt ?? now
    const wasThere =
      remnant[1] <= this.pulse + PULSE_SLACK_MICROS &&
      Math.min(this.askedAt, lostAt) - this.lastBeatAt <= Store.MAX_FEED_LAG_MS &&
      lostAt - this.lastBeatAt <= Store.MAX_FEED_LAG_MS + timeoutMs
    return heardAll && wasThere && now - this.lastBeatAt <= REMEMBERED_MS
  }

  /** Whether a record that has its seal shows, all the same, a loss that nobody has dealt with. */
  contradicts(record: string, { incarnation, pulse }: Reading): boolean {
    const known = this.incarnation
    if (incarnation === undefined) return true
    if (incarnation.id === known.id) return record === this.record && pulse < this.pulse
    if (remnantIn(known, incarnation.id) !== undefined) return true
    if (incarnation.dropped === true) return false
    return remnantIn(incarnation, known.id) === undefined || this.lostSince(incarnation) < this.journal.overflowedAt
  }
}
