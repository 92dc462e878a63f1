import type { StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
import { makeKeyShape } from "../../internal/store/keyShape.ts"
import { cacheNames, keyOf, keyShapeName } from "../../internal/store/names.ts"
import type { Commands } from "../arguments.ts"
import { entriesAmong } from "../census.ts"
import { count, label } from "../format.ts"
import { pasted } from "../keys/pasted.ts"
import { parseNote } from "../keys/shape.ts"
import type { Outcome, Problem } from "../Problem.ts"
import { scan } from "../scan.ts"
import type { Terminal } from "../terminal.ts"
import { checkCache, checkPrefix } from "../typos.ts"
import type { Visit } from "../visit.ts"

/** `seawall keys`. It stops scanning once it has found more than it may print. */
export const keys: (
  redis: Visit,
  terminal: Terminal,
  command: Commands["keys"],
) => Effect.Effect<Outcome, Problem | StoreError> = Effect.fnUntraced(function* (redis, terminal, { cache, limit }) {
  const { router, names, topology } = redis
  const { base } = cacheNames(names, topology.mode, cache)
  // SCAN may give a name twice.
  const found = new Set<string>()
  const take = (batch: ReadonlyArray<string>) =>
    Effect.map(entriesAmong(redis, batch), (entries) => entries.forEach((name) => found.add(keyOf(name, base))))
  const hasMore = () => found.size > limit
  yield* scan(router, terminal, `${base}*`, take, hasMore)

  const note = parseNote(yield* makeKeyShape(router, keyShapeName(names, cache)).read)
  if (found.size === 0) yield* checkPrefix(redis, terminal)
  const isKnown = found.size > 0 || note !== undefined || (yield* checkCache(redis, terminal, cache))

  const texts = [...found].sort(new Intl.Collator("en", { numeric: true }).compare).slice(0, limit)
  terminal.result({ cache, keys: texts, more: hasMore() }, () => texts.map((text) => pasted(text, note)))
  if (hasMore()) terminal.note(`Stopped after ${count(limit, "key")}, and there are more. Raise --limit to see them.`)
  else if (isKnown && found.size === 0) terminal.note(`${label(cache)} has no entries.`)
  return isKnown ? ("done" as const) : ("notFound" as const)
})
