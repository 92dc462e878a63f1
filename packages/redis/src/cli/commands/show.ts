import type { StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
import type { Commands } from "../arguments.ts"
import { type Inspection, toData, toLines } from "../entryView.ts"
import { label } from "../format.ts"
import { type KeyState, supportsOf } from "../keyState.ts"
import { eitherOf, hasEntry, locate } from "../locate.ts"
import type { Outcome, Problem } from "../Problem.ts"
import type { Terminal } from "../terminal.ts"
import { checkPrefix } from "../typos.ts"
import type { Visit } from "../visit.ts"

const isWorthShowing = (state: KeyState) =>
  hasEntry(state) || state.unreadable || state.lease !== null || state.intents.length > 0 || state.heldUntil !== null

/** `seawall show`. Where several readings of the key have an entry, it shows each. */
export const show: (
  redis: Visit,
  terminal: Terminal,
  command: Commands["show"],
) => Effect.Effect<Outcome, Problem | StoreError> = Effect.fnUntraced(function* (redis, terminal, command) {
  const { cache, full } = command
  const { states, explain } = yield* locate(redis, terminal, command)
  const found = states.filter(hasEntry).map(({ key }) => key)
  if (found.length === 0) yield* checkPrefix(redis, terminal)
  if (found.length > 1) terminal.note(`That key may be ${eitherOf(found)}, and each has an entry. --exact picks one.`)

  const inspect = Effect.fnUntraced(function* (state: KeyState) {
    const versions = yield* Effect.forEach(state.versions, (version) =>
      Effect.map(supportsOf(redis, version), (supports) => ({ ...version, supports })),
    )
    return { ...state, cache, versions } satisfies Inspection
  })
  const shown = yield* Effect.forEach(states.filter(isWorthShowing), inspect)
  yield* explain

  const tried = states.map(({ key }) => key)
  terminal.result({ cache, found: found.length > 0, tried, keys: shown.map(toData) }, () => {
    const absence = found.length > 0 ? [] : [[`No such entry: ${label(cache)} ${eitherOf(tried)}`]]
    return [...absence, ...shown.map((one) => toLines(one, full))].flatMap((lines, at) =>
      at > 0 ? ["", ...lines] : lines,
    )
  })
  return found.length > 0 ? ("done" as const) : ("notFound" as const)
})
