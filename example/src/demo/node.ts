import { CacheStore } from "@seawall/core"
import { Effect, Fiber, Option, type Scope, ScopedRef } from "effect"
import { explain, UserError } from "../cli.ts"
import * as Naive from "./naive.ts"
import type { CacheSetup, Node, ProductCache, Source } from "./protocol.ts"
import * as Seawall from "./seawall.ts"

const restarted = Effect.fail(new UserError({ message: "A node was restarted in the middle of a scene." }))
const failed = Effect.mapError(explain("A node failed"))

/** An application server that reads and writes products through either side's cache. */
export const make = Effect.fnUntraced(function* (
  source: Source,
): Effect.fn.Return<Node, never, CacheStore | Naive.NaiveStore | Scope.Scope> {
  const scope = yield* Effect.scope
  const store = yield* CacheStore
  const naiveStore = yield* Naive.NaiveStore
  const current = yield* ScopedRef.make((): ProductCache => ({ get: () => restarted, write: () => restarted }))
  let answers: Effect.Effect<ReadonlyArray<number | null>, Error> = restarted

  const build = (setup: CacheSetup) =>
    setup.side === "naive"
      ? Effect.succeed(Naive.make(naiveStore, source, setup))
      : Effect.provideService(Seawall.make(source, setup), CacheStore, store)

  return {
    open: (setup) => ScopedRef.set(current, build(setup)),
    begin: Effect.fnUntraced(function* (ids) {
      const cache = yield* ScopedRef.get(current)
      const price = (id: number) => Effect.map(cache.get(id), (p) => Option.getOrNull(p)?.priceCents ?? null)
      const requests = Effect.forEach(ids, price, { concurrency: "unbounded" })
      answers = Fiber.join(yield* Effect.forkIn(requests, scope, { startImmediately: true }))
      // Replies come in order, so after this one every naive request has had its hit or its miss.
      yield* naiveStore.get("")
    }, failed),
    finish: () => failed(answers),
    setPrice: (change) =>
      failed(Effect.flatMap(ScopedRef.get(current), (cache) => cache.write(change.id, source.setPrice(change)))),
  }
})
