/** Past this many names, the oldest are forgotten, and a loss that reaches back to them cannot be repaired. */
const MAX_NAMES = 100_000

interface Period {
  readonly names: Set<string>
  endedAt: number
}

/**
 * What this process has lately heard or made change on one primary: entries by their names, and whole caches by their
 * bases. Times are those of `performance.now()`. Noting a name reads no clock.
 */
export class Journal {
  /** Names from before this time may have been forgotten for lack of room. */
  overflowedAt: number
  private readonly ended: Array<Period>
  private open: Period = { names: new Set(), endedAt: Infinity }
  private size: number

  /** Starts with all that `earlier` holds. */
  constructor(earlier?: Journal) {
    earlier?.turn(performance.now())
    this.ended = [...(earlier?.ended ?? [])]
    this.size = earlier?.size ?? 0
    this.overflowedAt = earlier?.overflowedAt ?? -Infinity
  }

  note(name: string): void {
    const { names } = this.open
    if (this.size + names.add(name).size <= MAX_NAMES) return
    if (this.ended.length === 0) this.turn(performance.now())
    this.overflowedAt = this.forgetOldest()
  }

  /** Parts what was noted before this time, which is now, from what is noted later. */
  turn(at: number): void {
    if (this.open.names.size === 0) return
    this.open.endedAt = at
    this.size += this.open.names.size
    this.ended.push(this.open)
    this.open = { names: new Set(), endedAt: Infinity }
  }

  forgetBefore(time: number): void {
    while ((this.ended[0]?.endedAt ?? Infinity) < time) this.forgetOldest()
  }

  /** At least every name that was noted after this time, and is remembered. */
  since(time: number): Array<string> {
    return [...this.ended, this.open].flatMap(({ names, endedAt }) => (endedAt > time ? [...names] : []))
  }

  private forgetOldest(): number {
    const { names, endedAt } = this.ended.shift()!
    this.size -= names.size
    return endedAt
  }
}
