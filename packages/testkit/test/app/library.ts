import {
  CacheWriter,
  Pipeline,
  withBloom,
  withBulkhead,
  withCircuitBreaker,
  withDistributedMutex,
  withFallback,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import { Data, Effect, Option, Schema, Stream } from "effect"

class NoSuchBook extends Data.TaggedError("NoSuchBook")<{ readonly id: number }> {}
class NoneLeft extends Data.TaggedError("NoneLeft") {}

const Book = Schema.Option(Schema.Struct({ copies: Schema.Int }))
const IDS = [1, 2, 3]

/** Every built-in strategy, with settings that make it act within a short run. The bits of `set` choose among them. */
const strategiesOf = (set: number, keys) =>
  [
    withNullSentinel({ ttl: "3 seconds" }),
    withBloom({ capacity: 100, keys, mirror: set % 2 === 1 }),
    withJitter({ by: "1 second" }),
    withDistributedMutex({ onStoreDown: set % 3 === 0 ? "fail" : "load" }),
    withLogicalExpiry({ staleFor: "1 minute" }),
    withLocalTier({ whenCutOff: set % 5 === 0 ? "bypass" : set % 5 < 3 ? "serve" : "brief" }),
    withBulkhead({ concurrency: 1, queue: 1 }),
    withCircuitBreaker(),
    withFallback(() => Effect.succeedSome({ copies: -1 })),
  ].filter((_, bit) => (set >> bit) & 1)

/**
 * A correct application that uses all that the shop does not: nested gets, `getMany`, a `CacheWriter`, inserts and
 * deletes, a query that fails, commands that fail after their update, a timeout, and a query that also reads directly.
 */
export const library = (set: number) => ({
  data: () => ({ books: new Map([1, 2].map((id) => [id, { copies: 1 }])) }),
  node: Effect.fnUntraced(function* (db) {
    const ids = db.read((data) => [...data.books.keys()].sort())
    const base = Pipeline.make({
      name: "book",
      key: Schema.Int,
      value: Book,
      version: "1",
      ttl: set % 4 === 3 ? "2 seconds" : "1 hour",
      lookup: (id) => db.read((data) => Option.fromUndefinedOr(data.books.get(id))),
    })
    const books = yield* Pipeline.build(base.pipe(...strategiesOf(set, Stream.fromIterableEffect(ids))))
    const label = (id) =>
      Effect.map(
        books.get(id),
        Option.map(({ copies }) => `${copies} left`),
      )
    const labels = yield* Pipeline.make({
      name: "label",
      key: Schema.Int,
      value: Schema.Option(Schema.String),
      version: "1",
      ttl: "1 hour",
      lookup: label,
    }).pipe(set & 32 ? withLocalTier() : (self) => self, Pipeline.build)
    const labelWriter = yield* CacheWriter.make({ name: "label", key: Schema.Int })
    const options = set % 7 === 0 ? { onStoreDown: "proceed", onUnconfirmed: () => Effect.void } : undefined
    const change = (id, mutation) => labelWriter.write(id, books.write(id, mutation, options), options)
    return { db, ids, books, labels, change }
  }),
  commands: {
    add: {
      input: IDS,
      run: ({ db, change }, id) =>
        change(
          id,
          db.update((data) => data.books.set(id, { copies: 2 })),
        ),
    },
    remove: {
      input: IDS,
      run: ({ db, change }, id) =>
        change(
          id,
          db.update((data) => data.books.delete(id)),
        ),
    },
    lend: {
      input: IDS,
      run: ({ db, change }, id) => {
        const take = db.update((data) => (data.books.has(id) ? --data.books.get(id).copies : -1))
        return CacheWriter.transaction(
          db.transaction(Effect.flatMap(change(id, take), (left) => (left < 0 ? new NoneLeft() : Effect.void))),
        )
      },
    },
  },
  queries: {
    book: { input: IDS, run: ({ books }, id) => books.get(id) },
    label: {
      input: IDS,
      run: ({ labels }, id) => Effect.filterOrFail(labels.get(id), Option.isSome, () => new NoSuchBook({ id })),
    },
    all: { run: ({ ids, books }) => Effect.flatMap(ids, books.getMany) },
    both: {
      input: IDS,
      run: ({ books, labels }, id) => Effect.all([books.get(id), labels.get(id), books.get(id)]),
    },
    hurried: { input: IDS, run: ({ books }, id) => Effect.timeoutOption(books.get(id), "50 millis") },
  },
})
