import { setTimeout as sleep } from "node:timers/promises"
import { StoreError } from "@seawall/core"
import { type Address, formatAddress } from "./access.ts"
import { diagnose, type Failure } from "./failures.ts"
import { HASH_SLOTS } from "./hashSlots.ts"
import { Primary, type PrimaryListener, type PrimarySettings } from "./primary.ts"
import type { Layout, Topology } from "./topology.ts"

const DISCOVERY_MS = 500
/** A healthy Cluster tells of its own changes by redirecting, so its layout is fetched only every so many rounds. */
const ROUNDS_PER_ROUTINE_LOOK = 4
/** How long a primary that a redirect named is kept, though the layout does not list it. */
const REDIRECT_MS = 5_000
/** How long a redirected call waits for its new primary to connect. */
const FOLLOW_MS = 500

/** The store's primaries, kept in step with the topology. */
export interface Roster {
  /** Resolves when the first discovery and every first attempt to connect have ended. */
  readonly started: Promise<void>
  readonly all: () => ReadonlyArray<Primary>
  readonly owner: (hashSlot: number) => Primary | undefined
  /** Everything that keeps a key out of reach. */
  readonly failures: () => ReadonlyArray<Failure>
  /**
   * Whether a message is the Cluster's copy of one that another feed hears at first hand. The Cluster may drop a copy,
   * so copies count only for a primary that this store does not know yet.
   */
  readonly isCopy: (origin: string, heardOn: Primary) => boolean
  /** Fetches the layout now. Calls that overlap share one look. */
  readonly discover: () => Promise<void>
  /** Whether the layout's term has run out, as in a process that was blocked. */
  readonly isOutdated: () => boolean
  /** Follows a redirect. With `hashSlot`, the address is its new owner. */
  readonly follow: (announced: Address, hashSlot: number | undefined) => Promise<Primary>
  /** Fetches the layout now, and waits for any new primary. */
  readonly refresh: () => Promise<void>
  /** How many times a connection in use was lost. A cursor means nothing once this has changed. */
  readonly losses: () => number
  readonly isClosed: () => boolean
  readonly close: () => void
}

interface Member {
  readonly primary: Primary
  readonly address: Address
  keepUntil: number
}

export const makeRoster = (topology: Topology, settings: PrimarySettings, listener: PrimaryListener): Roster => {
  const members = new Map<string, Member>()
  const owners = Array.from<Primary | undefined>({ length: settings.mode === "cluster" ? HASH_SLOTS : 1 })
  const closing = new AbortController()
  let undiscovered: Failure = new StoreError({ message: "no primary is known" })
  const followMs = Math.min(Math.max(FOLLOW_MS, settings.timing.timeoutMs), REDIRECT_MS)
  let redirected = false
  let losses = 0
  let askedAt = -Infinity
  let looking: Promise<void> | undefined

  const lost = () => {
    losses++
    listener.lost()
  }
  const all = () => Array.from(members.values(), ({ primary }) => primary)
  const dial = (announced: Address) => topology.translate?.(announced) ?? announced

  const enlist = (address: Address): Member => {
    const id = formatAddress(address)
    const member = members.get(id) ?? {
      primary: new Primary(address, settings, { ...listener, lost }),
      address,
      keepUntil: 0,
    }
    members.set(id, member)
    return member
  }

  const adopt = (layout: Layout) => {
    const listed = new Set<Primary>()
    owners.fill(undefined)
    for (const { address, from, to } of layout) {
      const { primary } = enlist(dial(address))
      primary.lastHashSlot = listed.has(primary) ? Math.max(primary.lastHashSlot!, to) : to
      listed.add(primary)
      owners.fill(primary, from, to + 1)
    }
    for (const [id, { primary, keepUntil }] of members) {
      if (!listed.has(primary)) primary.lastHashSlot = undefined
      if (listed.has(primary) || (keepUntil > performance.now() && primary.failure === undefined)) continue
      members.delete(id)
      primary.close()
    }
  }

  const look = async () => {
    const live = [...members.values()].flatMap(({ primary: { connection }, address }) =>
      connection ? [[connection, address] as const] : [],
    )
    const began = performance.now()
    redirected = false
    try {
      const layout = await topology.discover(new Map(live), settings.timing)
      if (!closing.signal.aborted) adopt(layout)
    } catch (error) {
      undiscovered = diagnose(error)
    }
    askedAt = began
    listener.changed()
  }
  const discover = () => (looking ??= look().finally(() => (looking = undefined)))

  const refresh = async () => {
    if (closing.signal.aborted) return
    // A look that is under way may have begun before the news.
    await looking
    await discover()
    await Promise.all(all().map((primary) => primary.settled))
  }

  const failures = () => (members.size === 0 ? [undiscovered] : all().flatMap(({ failure }) => failure ?? []))

  const keepDiscovering = async () => {
    const periodMs = topology.termMs === undefined ? DISCOVERY_MS : topology.termMs / 2
    for (let round = 1; ; round++) {
      const isDue = settings.mode !== "cluster" || round % ROUNDS_PER_ROUTINE_LOOK === 0 || redirected
      await Promise.all([
        sleep(periodMs, undefined, { signal: closing.signal }),
        (isDue || failures().length > 0) && discover(),
      ])
    }
  }

  const started = refresh()
  started.then(keepDiscovering).catch(() => {})

  return {
    started,
    all,
    failures,
    refresh,
    discover,
    isOutdated: () => topology.termMs !== undefined && performance.now() - askedAt > topology.termMs,
    owner: (hashSlot) => owners[hashSlot],
    isCopy: (origin, heardOn) => heardOn.hears !== origin && all().some(({ hears }) => hears === origin),
    losses: () => losses,
    isClosed: () => closing.signal.aborted,
    follow: async (announced, hashSlot) => {
      if (closing.signal.aborted) throw new StoreError({ message: "the store has closed" })
      const address = dial(announced)
      // A hash slot that moved to a stranger may have failed over, which must be known before the stranger answers.
      if (hashSlot !== undefined && !members.has(formatAddress(address))) lost()
      const member = enlist(address)
      member.keepUntil = performance.now() + REDIRECT_MS
      if (hashSlot !== undefined) owners[hashSlot] = member.primary
      redirected = true
      if (member.primary.connection === undefined) {
        await Promise.race([member.primary.settled, sleep(followMs, undefined, { ref: false })])
      }
      return member.primary
    },
    close: () => {
      closing.abort()
      topology.close?.()
      for (const primary of all()) primary.close()
    },
  }
}
