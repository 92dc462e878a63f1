import * as Effect from "effect/Effect"
import type { Stamps } from "../../store/Slot.ts"
import { changeOf, type StampCause } from "./causes.ts"
import { heardNow } from "./heard.ts"
import type { StampParts } from "./namespaces.ts"
import type { OnTokens, StampLanes, Tokens } from "./stampLanes.ts"

/** Which stamps a value rests on, without their tokens. */
export type Listing = ReadonlyArray<Pick<Stamps, "cache" | "keys">>

/** What is asked of one namespace. */
class Question {
  readonly cache: string
  readonly lanes: StampLanes
  readonly keys: Array<string> = []
  /** Where each key is among those, and so its token among the answers. */
  readonly places = new Map<string, number>()
  tokens: Tokens = []
  isUnanswered: ((place: number) => boolean) | undefined = undefined
  wide: { token: string | undefined; unanswered: boolean } | undefined = undefined

  constructor(cache: string, lanes: StampLanes) {
    this.cache = cache
    this.lanes = lanes
  }

  /** Why the token at this place is not the one that was expected. */
  whyNot(place: number | NonNullable<Question["wide"]>): StampCause {
    if (typeof place !== "number") return place.unanswered ? "storeDown" : changeOf(this.cache, null)
    return this.isUnanswered?.(place) ? "storeDown" : changeOf(this.cache, this.keys[place])
  }
}

/**
 * One reading of some stamps, each asked for once. It may be sent before the entries that it is to verify are known, and
 * the store may answer the two in either order. No token is used twice, so one that is seen has stood since it was made.
 */
export class Look {
  /** The mark at which it left, and the same moment in the terms of `currentSince`. */
  asked = 0
  since = 0
  private readonly parts: StampParts
  private readonly questions: Array<Question> = []
  private unanswered = 0
  private readonly onAnswered: Array<() => void> = []

  constructor(parts: StampParts) {
    this.parts = parts
  }

  /** A namespace that is not open yet is left out. */
  add(listing: Listing): void {
    for (const { cache, keys } of listing) {
      let question = this.questionFor(cache)
      if (question === undefined) {
        const namespace = this.parts.namespaces.find(cache)
        if (namespace === undefined) continue
        this.questions.push((question = new Question(cache, namespace.stamps)))
      }
      const { places } = question
      if (keys === null) question.wide = { token: undefined, unanswered: false }
      else for (const key of keys) if (!places.has(key)) places.set(key, question.keys.push(key) - 1)
    }
  }

  /** Asks the store at once. The effect that it gives runs `call`, and succeeds only when the stamps have come too. */
  beside<A, E>(call: Effect.Effect<A, E>): Effect.Effect<A, E> {
    if (this.parts.retained) for (const { lanes } of this.questions) lanes.heard.begin()
    this.since = heardNow()
    this.asked = this.parts.mark()
    for (const question of this.questions) {
      const { lanes, keys, wide } = question
      if (keys.length > 0)
        lanes.read(
          keys,
          this.expect((tokens, isUnanswered) => {
            question.tokens = tokens
            question.isUnanswered = isUnanswered
          }),
        )
      if (wide !== undefined)
        lanes.read(
          null,
          this.expect(([token], isUnanswered) => {
            wide.token = token
            wide.unanswered = isUnanswered(0)
          }),
        )
    }
    return Effect.flatMap(call, (answer) =>
      this.unanswered === 0
        ? Effect.succeed(answer)
        : Effect.callback<A>((resume) => void this.onAnswered.push(() => resume(Effect.succeed(answer)))),
    )
  }

  /** True if it saw every one of these tokens, and otherwise why not. `undefined` if that depends on a stamp which it did not ask for. */
  confirms(stamps: ReadonlyArray<Stamps>): true | StampCause | undefined {
    for (const { cache, keys, tokens } of stamps) {
      const question = this.questionFor(cache)
      for (let index = 0; index < tokens.length; index++) {
        const place = keys === null ? question?.wide : question?.places.get(keys[index]!)
        if (place === undefined) return undefined
        const found = typeof place === "number" ? question!.tokens[place] : place.token
        if (found !== tokens[index]) return question!.whyNot(place)
      }
    }
    return true
  }

  private questionFor(cache: string): Question | undefined {
    return this.questions.find((question) => question.cache === cache)
  }

  private expect(take: OnTokens): OnTokens {
    this.unanswered++
    return (tokens, isUnanswered) => {
      take(tokens, isUnanswered)
      if (--this.unanswered === 0) this.onAnswered.pop()?.()
    }
  }
}
