/**
 * Three caches that pass for one, so that the laws on keys judge tags and dependencies too. A key that ends in 1 or 5 is
 * changed only through its tag. One that ends in 3 or 7 is made from an inner cache, and changed only there.
 *
 * @module
 */
import { type Cache, type CacheStore, CacheWriter, Pipeline, type Strategy, Tags, type Writer } from "@seawall/core"
import { Array, Effect, type Option, Schema, type Scope } from "effect"
import type { RemoteError } from "./link.ts"

type Row = Option.Option<number>
export type Rows = Omit<Cache<string, Row, RemoteError>, "getSuccess">

/** What one kind of key is read from, and changed through. */
interface Kind {
  readonly cache: Rows
  readonly writer: Omit<Writer<string>, "expire">
  readonly set: Rows["set"]
}

/** `strategies` are those of the two further caches. `plain` has all other keys. */
export const withDerived = (
  plain: Rows,
  lookup: (key: string) => Effect.Effect<Row, RemoteError>,
  ttl: number,
  strategies: ReadonlyArray<Strategy.Strategy<never, Row>>,
): Effect.Effect<Rows, never, CacheStore | Scope.Scope> =>
  Effect.gen(function* () {
    const value = Schema.Option(Schema.Int)
    const build = <E>(pipeline: Pipeline.Pipeline<string, Row, E>) =>
      Pipeline.build(strategies.reduce((piped, strategy) => strategy(piped), pipeline))
    const tagged = yield* build(Pipeline.make({ name: "tagged", value, ttl, lookup, tags: (_, key) => [key, "all"] }))
    // It stores nothing, so a value is as old as the outer cache lets it be.
    const inner = yield* Pipeline.build(Pipeline.make({ name: "inner", value, ttl: 0, lookup }))
    const outer = yield* build(Pipeline.make({ name: "outer", value, ttl, lookup: inner.get }))

    const kinds: ReadonlyArray<Kind> = [
      { cache: plain, writer: plain, set: plain.set },
      { cache: tagged, writer: yield* Tags.make(), set: tagged.set },
      { cache: outer as Rows, writer: inner, set: inner.set },
    ]
    const kindOf = (key: string) => kinds[/[15]$/.test(key) ? 1 : /[37]$/.test(key) ? 2 : 0]!
    const parted = (keys: Iterable<string>) =>
      kinds
        .map((kind) => ({ ...kind, keys: Array.fromIterable(keys).filter((key) => kindOf(key) === kind) }))
        .filter(({ keys }) => keys.length > 0)

    const rows: Rows = {
      ...plain,
      get: (key) => kindOf(key).cache.get(key),
      getMany: (keys) =>
        Effect.map(
          Effect.forEach(
            parted(keys),
            ({ cache, keys }) => Effect.map(cache.getMany(keys), (rows) => Array.zip(keys, rows)),
            {
              concurrency: "unbounded",
            },
          ),
          (pairs) => Array.fromIterable(keys).map((key) => new Map(pairs.flat()).get(key)!),
        ),
      refresh: (key) => kindOf(key).cache.refresh(key),
      expire: (key) => kindOf(key).cache.expire(key),
      set: (key, row) => kindOf(key).set(key, row),
      write: (key, mutation) => kindOf(key).writer.write(key, mutation),
      writeMany: <A, E, R>(keys: Iterable<string>, mutation: Effect.Effect<A, E, R>) =>
        CacheWriter.transaction(
          Effect.andThen(
            Effect.forEach(parted(keys), ({ writer, keys }) => writer.writeMany(keys, Effect.void)),
            Effect.uninterruptible(mutation),
          ),
        ),
      invalidate: (key) => kindOf(key).writer.invalidate(key),
      // Each is owed even if another fails.
      invalidateAll: Effect.flatMap(
        Effect.forEach(kinds, ({ writer }) => Effect.exit(writer.invalidateAll)),
        (exits) => Effect.all(exits, { discard: true }),
      ),
    }
    return rows
  })
