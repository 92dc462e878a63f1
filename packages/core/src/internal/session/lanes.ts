import * as Effect from "effect/Effect"
import * as Bloom from "../../store/Bloom.ts"
import type { Namespace } from "../../store/CacheStore.ts"
import type { Operation, Reply } from "../../store/Protocol.ts"
import { makePacer, type Pacer } from "../runtime/pacer.ts"
import type { Runtime } from "../runtime/runtime.ts"
import { type Lane, makeLane } from "../runtime/batcher.ts"

/** Sends an operation, which is made at the last moment. */
type Operations = ReturnType<typeof makeLane<() => Operation, Reply>>

/** The batched ways into one namespace. Each kind of call queues apart, so a burst of one does not starve the others. */
export interface Lanes {
  readonly claims: Operations
  readonly renewals: Operations
  /** Commits and releases. */
  readonly endings: Operations
  readonly changes: Operations
  /** Runs the work that lies between a grant and its ending. */
  readonly pace: Pacer["pace"]
  readonly addToFilter: Lane<readonly [id: string, holdMs: number], undefined>
  readonly testFilter: Lane<string, boolean | undefined>
}

export const makeLanes = (runtime: Runtime, namespace: Namespace): Lanes => {
  const { filter } = namespace
  const immediate = () => namespace.immediate === true
  const apply = (batch: ReadonlyArray<() => Operation>) => namespace.apply(batch.map((make) => make()))

  // Claims always wait for the tick's end, so that callers who start together share the load that follows. They also
  // wait while earlier grants do: a claim that is not sent holds no lease, and so cannot lose one.
  const claims = makeLane(runtime, apply, { paused: () => endings.isBehind() || pacer.isBehind() })
  const endings: Operations = makeLane(runtime, apply, { immediate, early: true, onAnswer: claims.resume })
  const pacer: Pacer = makePacer(runtime, claims.resume)

  const add = (batch: ReadonlyArray<readonly [id: string, holdMs: number]>) => {
    const keys = batch.map(([id]) => Bloom.fingerprint(id))
    return Effect.as(
      filter.add(keys, Math.max(...batch.map(([, holdMs]) => holdMs))),
      keys.map(() => undefined),
    )
  }

  const test = (batch: ReadonlyArray<string>) => {
    const ids = [...new Set(batch)]
    return Effect.map(filter.test(ids.map(Bloom.fingerprint)), (answers) => {
      const byId = new Map(answers?.map((answer, index) => [ids[index], answer]))
      return batch.map((id) => byId.get(id))
    })
  }

  return {
    claims,
    endings,
    renewals: makeLane(runtime, apply, { immediate }),
    changes: makeLane(runtime, apply, { immediate }),
    pace: pacer.pace,
    addToFilter: makeLane(runtime, add, { immediate }),
    testFilter: makeLane(runtime, test, { immediate }),
  }
}
