import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import { CacheError } from "../../CacheError.ts"
import { same } from "../codec/same.ts"

/** Reads what `lookupMany` has given. */
export interface Matching<K, A> {
  /** Throws a defect unless they are pairs. */
  readonly listOf: (pairs: Iterable<readonly [K, A]>) => Array<readonly [K, A]>
  /** Gives the answer for each key that was asked for. Throws for any other key, lest one of another type pass for absence. */
  readonly match: (
    asked: ReadonlyMap<string, K>,
    pairs: ReadonlyArray<readonly [K, A]>,
  ) => (id: string) => Effect.Effect<A, CacheError>
}

/** With `optional`, a key that is left out is `none`. */
export const makeMatching = <K, A>(name: string, idOf: (key: K) => string, optional: boolean): Matching<K, A> => {
  const refusal = (_tag: "InvalidKey" | "InvalidValue", detail: string) =>
    new CacheError({ cache: name, reason: { _tag, detail: `lookupMany ${detail}` } })

  const idIn = (pair: readonly [K, A]) => {
    try {
      return idOf(pair[0])
    } catch (error) {
      const why = error instanceof CacheError ? error.reason.detail : "it threw"
      throw refusal(
        "InvalidKey",
        `gave a key that is not of the key's type (${why}). Convert it as the driver returns it.`,
      )
    }
  }

  const match = (asked: ReadonlyMap<string, K>, pairs: ReadonlyArray<readonly [K, A]>) => {
    const values = new Map<string, A>()
    const ambiguous = new Set<string>()
    for (const pair of pairs) {
      const id = idIn(pair)
      if (!asked.has(id))
        throw refusal("InvalidKey", "gave a key that it was not asked for. Give each key back as it came.")
      if (values.has(id) && !same(values.get(id), pair[1])) ambiguous.add(id)
      values.set(id, pair[1])
    }
    return (id: string): Effect.Effect<A, CacheError> => {
      if (ambiguous.has(id)) return Effect.fail(refusal("InvalidValue", "gave two different values for the key."))
      if (values.has(id)) return Effect.succeed(values.get(id)!)
      if (optional) return Effect.succeed(Option.none() as A)
      return Effect.fail(
        refusal("InvalidValue", "gave no value for the key. Use Schema.Option where a row may be missing."),
      )
    }
  }

  const listOf = (pairs: Iterable<readonly [K, A]>) => {
    const list = Predicate.isIterable(pairs) ? [...pairs] : undefined
    if (list?.every((pair) => Array.isArray(pair) && pair.length === 2)) return list
    throw new TypeError(`Cache "${name}": lookupMany must give pairs of a key and its value, in a list or a Map`)
  }

  return { listOf, match }
}
