/**
 * On Cluster, a key must stay writable while the shard of its cache's filter is down. So a filter has witnesses in three
 * other hash slots, each of which lists the fills that it speaks for. A writer that cannot reach the filter makes those
 * on other primaries recant, and a filter rejects a key only while they speak for it.
 *
 * @module
 */
import { StoreError } from "@seawall/core"
import hashSlotOf from "cluster-key-slot"
import { HASH_SLOTS, tagOf } from "../client/hashSlots.ts"
import type { Incidents } from "../client/incidents.ts"
import type { Router } from "../client/router.ts"
import { invoke } from "../client/script.ts"
import { ATTEST, DISCARD, RECANT } from "../lua/filter.ts"
import type { CacheNames } from "./names.ts"
import type { Recovery } from "./recovery.ts"

/** A shard that is back within this long costs no refill. It is well within a change's patience. */
const BLIP_MS = 600

export interface Witnesses {
  /** Has them speak for a fill that is about to scan. False while a write that the filter missed may yet commit. */
  readonly attest: (fill: string) => Promise<boolean>
  /** Whether a fill has missed no key. One that has is dropped. Rejects when too few witnesses answer to tell. */
  readonly confirm: (fill: string) => Promise<boolean>
  /** Makes up for keys that could not be added, or rejects with `error`, the reason why they could not. */
  readonly excuse: (error: StoreError, holdMs: number) => Promise<void>
}

export const makeWitnesses = (
  router: Router,
  names: CacheNames,
  recovery: Recovery,
  incidents: Incidents,
): Witnesses => {
  const filter = `${names.filter}:filter`
  // Outside Cluster a filter is in reach whenever its keys are.
  const all = (router.clustered ? [1, 2, 3] : []).map(
    (quarter) => `${names.base}${tagOf((hashSlotOf(filter) + (quarter * HASH_SLOTS) / 4) % HASH_SLOTS)}}:witness`,
  )
  const apart = () => all.filter((witness) => router.ownerOf(witness) !== router.ownerOf(filter))
  const isInReach = () => router.ownerOf(filter)?.connection !== undefined

  const ask = (witness: string) =>
    recovery.doubtsFilters(router.ownerOf(witness))
      ? undefined
      : router.call<string | null>(witness, { name: "get", args: [witness], hurried: true }).catch(() => undefined)

  return {
    attest: async (fill) => {
      const attest = (witness: string) => router.call<number>(witness, invoke(ATTEST, [witness], [fill])).catch(() => 1)
      return (await Promise.all(all.map(attest))).every((reply) => reply === 1)
    },

    confirm: async (fill) => {
      const asked = apart()
      const answers = await Promise.all(asked.map(ask))
      const texts = answers.filter((answer) => typeof answer === "string")
      if (asked.length === 0 || (texts.length > 0 && texts.every((text) => text.includes(` ${fill}`)))) return true
      if (texts.length === 0) {
        if (answers.includes(undefined)) throw new StoreError({ message: "no witness of the filter is in reach" })
        // A release that knows of no witnesses leaves its fills so, and those stand until one recants.
        if (fill.startsWith("-")) return true
      }
      if ((await router.call(filter, invoke(DISCARD, [filter], [fill]))) === 1) {
        incidents.report(
          "filter",
          `The Bloom filter ${filter} missed changes while its shard was down, so it was dropped.`,
        )
      }
      return false
    },

    excuse: async (error, holdMs) => {
      const witnesses = apart()
      const downMs = performance.now() - (router.ownerOf(filter)?.downSince ?? -Infinity)
      if (error.transient !== true || isInReach() || downMs < BLIP_MS || witnesses.length === 0) throw error
      await Promise.all(witnesses.map((witness) => router.call(witness, invoke(RECANT, [witness], [String(holdMs)]))))
    },
  }
}
