import type { Server } from "./server.ts"
import type { World } from "./world.ts"

/** How far back a node remembers, and for how long after a loss it may vouch. */
const REMEMBERED_MS = 30_000
/** How long a node that cannot vouch waits for one that can. */
const VOUCH_WAIT_MS = 2_000

/** One process's part in making good what the store loses, by the same rules as on Redis. */
export class Recovery {
  private readonly world: World
  private readonly server: Server
  /** The changes that it has heard or made. One without a key is a clearing. */
  private readonly journal: Array<{ readonly at: number; readonly cache: string; readonly key: string | undefined }> =
    []
  /** How many of the store's losses it has dealt with. */
  private losses: number
  private hearingSince: number
  private vouchesUntil = -Infinity

  constructor(world: World, server: Server) {
    this.world = world
    this.server = server
    this.losses = server.losses.length
    this.hearingSince = world.loop.now
  }

  note(cache: string, key: string | undefined): void {
    this.journal.push({ at: this.world.loop.now, cache, key })
  }

  /** Its feed may have missed something up to now. */
  missed(): void {
    this.hearingSince = this.world.loop.now
  }

  /** The store has just gone back in time. `wasThere` says whether this process was awake and connected. */
  lost(wasThere: boolean): void {
    const { now } = this.world.loop
    const { backTo } = this.server.losses.at(-1)!
    const heardAll = wasThere && this.hearingSince <= backTo && now - backTo <= REMEMBERED_MS
    this.vouchesUntil = heardAll ? now + REMEMBERED_MS : -Infinity
  }

  /** Does what it can, and gives whether the store may be believed. */
  admit(): boolean {
    const { server } = this
    const { now } = this.world.loop
    if (server.doubted && now > this.vouchesUntil) {
      if (now < server.losses.at(-1)!.at + VOUCH_WAIT_MS) return false
      server.dropAll()
    }
    const since = Math.min(...server.losses.slice(this.losses).map(({ backTo }) => backTo))
    for (const { at, cache, key } of this.journal) if (at >= since) server.changeAgain(cache, key)
    this.losses = server.losses.length
    server.doubted = false
    this.missed()
    return true
  }
}
