import type { Aim, FaultStep } from "../../Scenario.ts"
import type { Items } from "../intercept.ts"

/** What will become of a coming call. */
export interface Mishap extends Pick<Aim, "on"> {
  skip: number
  readonly fate: "loseRequest" | "loseReply" | "delayRequest"
  readonly ms: number
}

export type Slow = Extract<FaultStep, { readonly byMs: number }>

/** Calls that the store answers with an error. With `ids`, only their parts for those keys. */
export interface Refusal extends Pick<Aim, "on"> {
  readonly ids: ReadonlyArray<string | undefined> | undefined
  readonly until: number
}

const hits = ({ on }: Pick<Aim, "on">, items: Items) => on === undefined || items.some(({ name }) => name === on)

/** The network between one node and the store. It outlasts the node's restarts. */
export class Wire {
  cutUntil = 0
  /** Until when a cut or a refusal keeps the node out of touch. */
  troubledUntil = 0
  silentUntil = 0
  mishap: Mishap | undefined
  readonly slow: Array<Slow & { readonly until: number }> = []
  readonly refusals: Array<Refusal> = []

  refusalOf(item: Items[number], now: number): Refusal | undefined {
    return this.refusals.find(
      (each) => now < each.until && hits(each, [item]) && (each.ids?.includes(item.key) ?? true),
    )
  }

  /** Counts a call, and gives the mishap if this is the one that it strikes. */
  mishapFor(items: Items): Mishap | undefined {
    const { mishap } = this
    if (mishap === undefined || !hits(mishap, items) || mishap.skip-- > 0) return undefined
    this.mishap = undefined
    return mishap
  }

  /** How much longer than usual one leg of a call takes. */
  slowness(leg: Slow["do"], items: Items, now: number): number {
    let most = 0
    for (const slow of this.slow)
      if (slow.do === leg && now < slow.until && hits(slow, items)) most = Math.max(most, slow.byMs)
    return most
  }
}
