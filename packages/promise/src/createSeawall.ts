import { CacheWriter, Tags } from "@seawall/core"
import * as Effect from "effect/Effect"
import { type AnyOptions, makeCache } from "./internal/cache.ts"
import { makeEngine } from "./internal/engine.ts"
import { checking, knownOptions } from "./internal/errors.ts"
import { makePostgres } from "./internal/postgres.ts"
import { storeLayer } from "./internal/store.ts"
import { prometheusText } from "./internal/unstable.ts"
import { classesOf } from "./internal/values/classes.ts"
import { mutationOf, optionsOf, writerOf } from "./internal/writer.ts"
import type { Seawall, SeawallOptions } from "./Seawall.ts"

const OPTIONS: ReadonlyArray<keyof SeawallOptions> = ["store", "prefix", "timeout", "logger", "types", "holdFor"]

/**
 * Opens a store for caches. It connects in the background, and calls wait for that. Throws `INVALID_OPTION` for an option
 * that is wrong or unknown.
 *
 * @example
 * ```ts
 * import { createSeawall } from "@seawall/promise"
 *
 * export const seawall = createSeawall({ store: process.env.REDIS_URL, prefix: "shop" })
 * ```
 */
export const createSeawall = (options: SeawallOptions): Seawall =>
  checking(() => {
    const { logger, types, holdFor } = knownOptions("createSeawall", options, OPTIONS)
    const classes = classesOf(types)
    const tags = Tags.make({ holdFor: holdFor as number | undefined })
    const engine = makeEngine(storeLayer(options), logger)
    const { tracking, ...postgres } = makePostgres(engine)
    const shared = { classes, holdFor, tracking, loads: new Map<string, string>() }
    return {
      ...postgres,
      cache: ((own: AnyOptions) => checking(() => makeCache(engine, shared, own))) as Seawall["cache"],
      tags: writerOf(engine, engine.part(tags).use, (tag: string) => tag),
      transaction: (body, options) =>
        engine.change(() =>
          CacheWriter.transaction(mutationOf("transaction", body), optionsOf("transaction", options)),
        ),
      metrics: () => prometheusText(engine.context),
      ready: () => engine.run(Effect.asVoid(engine.store)),
      close: engine.close,
    }
  })
