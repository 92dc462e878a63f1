/**
 * Collects the statements that a tracked lookup sends. They are analysed once it has ended, when it holds no connection. A
 * change that comes meanwhile is no loss, since a value is stored only if none of its tags has changed since its load began.
 *
 * @module
 */
import { SqlTags, Strategy, Tags } from "@seawall/core"
import * as Effect from "effect/Effect"
import { type Analyst, type Ask, Refusal, type Rows, type Sent } from "../analysis/terms.ts"
import type { Feed } from "../sql/tables.ts"
import { CurrentTransformer, inOwnBatches, sqlState, type Transformer } from "../unstable.ts"
import { type ConnectionState, WROTE } from "./connectionState.ts"
import type { Eras } from "./eras.ts"
import type { Step } from "./steps.ts"
import { tagOfName } from "./tags.ts"

const OTHER_CLIENT = new Refusal(
  "other_client",
  "it sends a statement through another SqlClient than that of Postgres.layer. Provide that Layer to whatever gives the lookup its client, or put Tags.untracked round the statement.",
)
export const FAILED: Refusal = new Refusal(
  "failure",
  "one of its statements failed or was interrupted, and it went on without that result.",
)
const READ_NOTHING = new Refusal(
  "read_nothing",
  "it was not seen to read any table or cache. What it takes from a memo, a DataLoader or another driver is not seen: send the statement from the lookup itself.",
)

/** What one load has been seen to do. */
interface Seen {
  readonly sent: Array<Sent>
  refusal?: Refusal | undefined
}

export interface Lookups {
  /** The tracked loads that the current fiber works for. */
  readonly current: Effect.Effect<ReadonlyArray<Strategy.Load>>
  /** The statements that have come through the Layer's client. */
  readonly own: WeakSet<object>
  /** Tells those loads of a statement, before `state` has noted it. */
  readonly show: (
    loads: ReadonlyArray<Strategy.Load>,
    state: ConnectionState,
    text: string,
    params: ReadonlyArray<unknown>,
    steps: ReadonlyArray<Step>,
  ) => void
  /** Keeps those loads' values out of the store, unless they have ended. */
  readonly refuse: (loads: ReadonlyArray<Strategy.Load>, refusal: Refusal) => void
  /** All the tracked loads that are running. */
  readonly running: () => Array<Strategy.Load>
  readonly failed: () => Effect.Effect<void>
  /** Runs a load's work, and gives its value the tags of what that has read, or else keeps it out of the store. */
  readonly track: <A, E>(
    work: Effect.Effect<A, E>,
    refused: (refusal: Refusal) => Effect.Effect<void>,
  ) => Effect.Effect<A, E>
}

/** `ask` runs on the pool. */
export const makeLookups = (feed: Feed, eras: Eras, ask: Ask): Lookups => {
  const seenOf = new Map<Strategy.Load, Seen>()
  const own = new WeakSet<object>()
  const none = Effect.succeed([])
  const current = Effect.suspend(() =>
    seenOf.size === 0 ? none : Effect.map(Strategy.currentLoads, (loads) => loads.filter((load) => seenOf.has(load))),
  )
  const refuse: Lookups["refuse"] = (loads, refusal) => {
    for (const seen of loads.flatMap((load) => seenOf.get(load) ?? [])) seen.refusal ??= refusal
  }
  const refuseCurrent = (refusal: Refusal) => Effect.map(current, (loads) => refuse(loads, refusal))

  /** Only a transformer hears of the statements of other clients. */
  const guard = Effect.map(
    CurrentTransformer,
    (transformer): Transformer =>
      (statement, ...rest) => {
        const next = transformer?.(statement, ...rest) ?? Effect.succeed(statement)
        return own.has(statement) ? next : Effect.andThen(refuseCurrent(OTHER_CLIENT), next)
      },
  )

  const follow = Effect.fnUntraced(
    function* (analyst: Analyst, sent: ReadonlyArray<Sent>) {
      const reads: Array<Rows> = []
      for (const statement of sent) {
        const found = yield* analyst.follow(statement, ask)
        if (found instanceof Refusal) return found
        reads.push(...found)
      }
      return reads
    },
    Effect.catch((error) =>
      Effect.succeed(
        new Refusal(
          "failure",
          `the query for the keys of its joined rows failed (${sqlState(error) ?? error.reason._tag}).`,
        ),
      ),
    ),
  )

  const tagsOf = Effect.fnUntraced(function* (
    load: Strategy.Load,
    { sent, refusal }: Seen,
    era: ReturnType<Eras["forLoad"]>,
  ) {
    if (era instanceof Refusal) return era
    const reads = refusal ?? (yield* follow(era.analyst, sent))
    if (reads instanceof Refusal) return reads
    return reads.length === 0 && !load.dependsOnAnything() ? READ_NOTHING : [era.tags.all, ...era.tags.ofReads(reads)]
  })

  // With a tag, a failure is not shared with a get that begins after a change, nor stored by a lookup that catches it.
  const tagWithName = Tags.add(tagOfName(feed))

  return {
    current,
    own,
    refuse,
    running: () => [...seenOf.keys()],
    failed: () => refuseCurrent(FAILED),
    show: (loads, state, text, params, steps) => {
      const writes = steps.some(({ does }) => does === "rows" || does === "schema")
      if (!writes && !steps.some(({ does }) => does === "read")) return
      for (const load of loads) {
        const seen = seenOf.get(load)!
        seen.refusal ??= writes ? WROTE : state.refusalFor(load)
        if (seen.refusal !== undefined) continue
        seen.sent.push({
          text,
          params: params.map((param) => (Array.isArray(param) ? [...param] : param)),
          settings: state.settings,
        })
      }
    },
    track: (work, refused) =>
      Effect.flatMap(Strategy.CurrentLoad, (load) => {
        // The engine never stores what was loaded in a caller's transaction.
        if (load === undefined || load.inTransaction || seenOf.has(load)) return work
        const era = eras.forLoad()
        const seen: Seen = { sent: [] }
        const watched = Effect.acquireUseRelease(
          Effect.sync(() => seenOf.set(load, seen)),
          () => Effect.provideServiceEffect(inOwnBatches(work), CurrentTransformer, guard),
          () => Effect.sync(() => seenOf.delete(load)),
        )
        const tag = Effect.flatMap(
          Effect.suspend(() => tagsOf(load, seen, era)),
          (tags) => (tags instanceof Refusal ? Effect.andThen(SqlTags.untrackable, refused(tags)) : Tags.add(...tags)),
        )
        return Effect.ensuring(Effect.tap(watched, tag), tagWithName)
      }),
  }
}
