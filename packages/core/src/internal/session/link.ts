import type { FeedEvent } from "../../store/CacheStore.ts"

/** The latest `Link`, as it stands at the moment of asking. */
export class Link {
  trustedUntil = 0
  /** Until when the store is known to be out of reach, or `undefined` while it is within reach. */
  private cutOffUntil: number | undefined = undefined
  private readonly now: () => number

  constructor(now: () => number) {
    this.now = now
  }

  /** A process that wakes from a pause does not know that it is still cut off, so it asks the store again. */
  get reachable(): boolean {
    return this.cutOffUntil === undefined || this.now() >= this.cutOffUntil
  }

  update(event: Extract<FeedEvent, { readonly _tag: "Link" }>): void {
    this.trustedUntil = event.trustedUntil
    this.cutOffUntil = event.reachable ? undefined : (event.cutOffUntil ?? Infinity)
  }
}
