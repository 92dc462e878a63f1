import { Store, type StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
import { unescape } from "../../internal/store/names.ts"
import { census } from "../census.ts"
import { count, digits, label, size, table } from "../format.ts"
import type { Outcome, Problem } from "../Problem.ts"
import type { Terminal } from "../terminal.ts"
import { checkPrefix } from "../typos.ts"
import type { Visit } from "../visit.ts"

/** `seawall list`. */
export const list: (redis: Visit, terminal: Terminal) => Effect.Effect<Outcome, Problem | StoreError> =
  Effect.fnUntraced(function* (redis, terminal) {
    const tallies = yield* census(redis, terminal)
    if (tallies.size === 0) yield* checkPrefix(redis, terminal)
    const prefix = unescape(redis.names.prefix)
    const tags = tallies.get(Store.TAGS)?.stamps ?? 0
    const caches = [...tallies]
      .filter(([name]) => name !== Store.TAGS)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, { entries, bytes, busy, filterBytes }]) => ({ name, entries, bytes, busy, filterBytes }))

    terminal.result({ prefix, caches, tags }, () => {
      if (caches.length === 0) return [`There are no caches under the prefix ${JSON.stringify(prefix)}.`]
      const rows = caches.map(({ name, entries, bytes, busy, filterBytes }) => [
        label(name),
        digits(entries),
        size(bytes),
        digits(busy),
        filterBytes > 0 ? size(filterBytes) : "-",
      ])
      return [
        ...table([["cache", "entries", "bytes", "busy", "filter"], ...rows]),
        ...(tags > 0 ? ["", count(tags, "tag")] : []),
      ]
    })
    return "done" as const
  })
