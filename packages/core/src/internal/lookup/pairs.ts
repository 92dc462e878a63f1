import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import { CacheError } from "../../CacheError.ts"
import { same } from "../codec/value/same.ts"

/** What one call of `lookupMany` says of its keys. */
export interface Matched<A> {
  readonly answerFor: (id: string) => Effect.Effect<A, CacheError>
  /** Keys that it left out, whose rows it may have given under other keys. They fail, unless a smaller call tells more. */
  readonly doubtful: ReadonlyArray<string>
}

/** Reads what `lookupMany` has given. */
export interface Matching<K, A> {
  /** Throws a defect unless they are pairs. */
  readonly listOf: (pairs: Iterable<readonly [K, A]>) => Array<readonly [K, A]>
  /** A key of another type fails them all, lest every row pass for absent. */
  readonly match: (asked: ReadonlyArray<string>, pairs: ReadonlyArray<readonly [K, A]>) => Matched<A>
}

const NOT_ASKED =
  "gave a key that it was not asked for, and not this one. Give each key back as it came. If the source spells it otherwise, as Postgres does an upper-case uuid, let the key's Schema settle the spelling."

/** A key's text without all that a database may ignore: case, accents, punctuation, spaces and leading zeros. */
const skeletonOf = (id: string): string =>
  id
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}:,]/gu, "")
    .replace(/(?<![\p{L}\p{N}])0+/gu, "")

/** Which of the keys that were left out have had their row come back under another spelling, and which may have. */
const suspectsAmong = (leftOut: Array<string>, asked: ReadonlyArray<string>, given: ReadonlyMap<string, unknown>) => {
  const respelled: Array<string> = []
  if (leftOut.length === 0 || given.size === 0) return { respelled, doubtful: [] }
  const wanted = new Set(asked)
  const [matches, strays] = [new Set<string>(), new Set<string>()]
  for (const id of given.keys()) (wanted.has(id) ? matches : strays).add(skeletonOf(id))
  const skeletons = leftOut.map(skeletonOf)
  const explained = new Set(skeletons)
  const anyMayBe = [...strays].some((stray) => !explained.has(stray))
  const doubtful: Array<string> = []
  leftOut.forEach((id, index) => {
    if (strays.has(skeletons[index]!)) respelled.push(id)
    else if (anyMayBe || matches.has(skeletons[index]!)) doubtful.push(id)
  })
  return { respelled, doubtful }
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
      return refusal(
        "InvalidKey",
        `gave a key that is not of the key's type (${why}). Convert it as the driver returns it.`,
      )
    }
  }

  const match = (asked: ReadonlyArray<string>, pairs: ReadonlyArray<readonly [K, A]>): Matched<A> => {
    const values = new Map<string, A>()
    const ambiguous = new Set<string>()
    for (const pair of pairs) {
      const id = idIn(pair)
      if (typeof id !== "string") return { answerFor: () => Effect.fail(id), doubtful: [] }
      if (values.has(id) && !same(values.get(id), pair[1])) ambiguous.add(id)
      values.set(id, pair[1])
    }
    const leftOut = asked.filter((id) => !values.has(id))
    const { respelled, doubtful } = suspectsAmong(leftOut, asked, values)
    const suspects = new Set([...respelled, ...doubtful])
    const answerFor = (id: string): Effect.Effect<A, CacheError> => {
      if (ambiguous.has(id)) return Effect.fail(refusal("InvalidValue", "gave two different values for the key."))
      if (values.has(id)) return Effect.succeed(values.get(id)!)
      if (suspects.has(id)) return Effect.fail(refusal("InvalidKey", NOT_ASKED))
      if (optional) return Effect.succeed(Option.none() as A)
      return Effect.fail(
        refusal("InvalidValue", "gave no value for the key. Use Schema.Option where a row may be missing."),
      )
    }
    return { answerFor, doubtful }
  }

  const listOf = (pairs: Iterable<readonly [K, A]>) => {
    const list = Predicate.isIterable(pairs) ? [...pairs] : undefined
    if (list?.every((pair) => Array.isArray(pair) && pair.length === 2)) return list
    throw new TypeError(`Cache "${name}": lookupMany must give pairs of a key and its value, in a list or a Map`)
  }

  return { listOf, match }
}
