import * as Effect from "effect/Effect"
import type { Stamps } from "../../store/Slot.ts"
import { heardNow } from "./heard.ts"
import type { StampParts } from "./namespaces.ts"
import type { Tokens } from "./stampLanes.ts"

/** Which stamps a value rests on, without their tokens. */
export type Listing = ReadonlyArray<Pick<Stamps, "cache" | "keys">>

/** What is asked of one namespace. */
class Question {
  /** Where each key's token will be among the answers. */
  readonly places = new Map<string, number>()
  tokens: Tokens = []
  wide: { token: string | undefined } | undefined = undefined
}

/**
 * One reading of some stamps, each asked for once. It may be sent before the entries that it is to vouch for are known, and
 * the store may answer the two in either order. No token is used twice, so one that is seen has stood since it was made.
 */
export class Look {
  /** The mark at which it left, and the same moment in the terms of `currentSince`. */
  asked = 0
  since = 0
  private readonly parts: StampParts
  private readonly questions = new Map<string, Question>()
  private unanswered = 0
  private readonly onAnswered: Array<() => void> = []

  constructor(parts: StampParts) {
    this.parts = parts
  }

  /** A namespace that is not open yet is left out. */
  add(listing: Listing): void {
    for (const { cache, keys } of listing) {
      let question = this.questions.get(cache)
      if (question === undefined) {
        if (this.parts.namespaces.find(cache) === undefined) continue
        this.questions.set(cache, (question = new Question()))
      }
      const { places } = question
      if (keys === null) question.wide = { token: undefined }
      else for (const key of keys) if (!places.has(key)) places.set(key, places.size)
    }
  }

  /** Asks the store at once. The effect that it gives runs `call`, and succeeds only when the stamps have come too. */
  beside<A, E>(call: Effect.Effect<A, E>): Effect.Effect<A, E> {
    const { namespaces, retained, mark } = this.parts
    if (retained) for (const cache of this.questions.keys()) namespaces.find(cache)!.stamps.heard.begin()
    this.since = heardNow()
    this.asked = mark()
    this.questions.forEach((question, cache) => {
      const { stamps } = namespaces.find(cache)!
      const { places, wide } = question
      if (places.size > 0)
        stamps.read(
          [...places.keys()],
          this.expect((tokens) => (question.tokens = tokens)),
        )
      if (wide !== undefined)
        stamps.read(
          null,
          this.expect(([token]) => (wide.token = token)),
        )
    })
    return Effect.flatMap(call, (answer) =>
      this.unanswered === 0
        ? Effect.succeed(answer)
        : Effect.callback<A>((resume) => void this.onAnswered.push(() => resume(Effect.succeed(answer)))),
    )
  }

  /** Whether it saw every one of these tokens, or `undefined` if that depends on a stamp which it did not ask for. */
  confirms(stamps: ReadonlyArray<Stamps>): boolean | undefined {
    for (const { cache, keys, tokens } of stamps) {
      const question = this.questions.get(cache)
      for (let index = 0; index < tokens.length; index++) {
        const place = keys === null ? question?.wide : question?.places.get(keys[index]!)
        if (place === undefined) return undefined
        const found = typeof place === "number" ? question!.tokens[place] : place.token
        if (found !== tokens[index]) return false
      }
    }
    return true
  }

  private expect(take: (tokens: Tokens) => unknown): (tokens: Tokens) => void {
    this.unanswered++
    return (tokens) => {
      take(tokens)
      if (--this.unanswered === 0) this.onAnswered.pop()?.()
    }
  }
}
