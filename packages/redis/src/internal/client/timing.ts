import { type Access, type Address, formatAddress } from "./access.ts"

/** An attempt to connect gets this much longer than the last silent one, so an outage ends at most a tenth late. */
const GROWTH = 1.1

/** How long one store's connections wait. */
export class Timing {
  readonly timeoutMs: number
  /** Told how long the look-up of a name has taken. */
  readonly onResolved: (name: string, ms: number) => void
  /** Whether the store's first attempts have ended. */
  hasStarted = false
  private readonly allowances = new Map<string, number>()

  constructor(timeoutMs: number, onResolved: Timing["onResolved"]) {
    this.timeoutMs = timeoutMs
    this.onResolved = onResolved
  }

  /**
   * How long a server may be silent while it is connected to, which takes several round trips. An attempt that was made
   * in an outage hangs on past its end, so all of a `connectTimeout` is given only at start, and where it proves needed.
   */
  handshakeMs(address: Address, { connectTimeout = 0 }: Access): number {
    const neededMs = this.hasStarted ? (this.allowances.get(formatAddress(address)) ?? 0) : Infinity
    return Math.max(1_000, Math.min(2 * this.timeoutMs, 10_000), Math.min(connectTimeout, neededMs))
  }

  /** Takes note of how long an attempt took to succeed, or to be given up. */
  attempted(address: Address, ms: number, succeeded: boolean): void {
    this.allowances.set(formatAddress(address), ms * (succeeded ? 2 : GROWTH))
  }
}
