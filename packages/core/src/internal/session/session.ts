import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Scope from "effect/Scope"
import { TAGS_LABEL } from "../../CacheError.ts"
import type { CacheContext, SharedFilter } from "../../Hooks.ts"
import * as Bloom from "../../store/Bloom.ts"
import { EVERY_KEY, type FeedEvent, type Service, StoreError, TAGS } from "../../store/CacheStore.ts"
import type { Change, Claim, ClaimReply, Reply } from "../../store/Protocol.ts"
import { makeRuntime } from "../runtime/runtime.ts"
import { makeBacklog } from "./backlog.ts"
import { makeSendChanges, type Prelude } from "./changes.ts"
import { type Distrusted, makeDistrusted } from "./distrusted.ts"
import { isStoreError } from "../runtime/batcher.ts"
import { type Lanes, makeLanes } from "./lanes.ts"
import { Link } from "./link.ts"
import { patiently } from "./patience.ts"
import { SharedIntents } from "./sharedIntents.ts"
import { UnsentSets } from "./unsentSets.ts"
import { makeStampLanes } from "../tags/stampLanes.ts"
import type { OpenNamespace } from "../tags/namespaces.ts"
import { makeTagLogs } from "../tags/tagLogs.ts"

/**
 * This process's dealings with one cache's namespace. Caches and writers of the same name share it, so each sees the
 * others' changes at once and none trusts a key whose invalidation is still owed.
 */
export interface Session extends OpenNamespace, Pick<Lanes, "renewals" | "endings" | "pace"> {
  readonly store: Service
  readonly link: CacheContext<never, never, never>["link"]
  readonly filter: SharedFilter
  /** Tells this process's listeners, without waiting for the feed. */
  readonly emit: (event: FeedEvent) => void
  /** Whether the store may hold a value for the key that this process has invalidated. */
  readonly distrusts: (id: string) => boolean
  readonly distrust: Distrusted["add"]
  /** Pays what is owed on the key, then claims it. It never calls back within the same tick. */
  readonly claim: (id: string, operation: () => Claim, done: (reply: ClaimReply | StoreError) => void) => void
  /** Makes sure that the filter will not reject the key. */
  readonly admit: (id: string) => Effect.Effect<StoreError | undefined>
  readonly intents: SharedIntents
  readonly unsentSets: UnsentSets
  /**
   * Admits and changes each key, and gives the first failure. With `replay`, a key that failed is invalidated later.
   * `holdFor` is the writer's own. A change may hold for longer, for a mutation in doubt, and no replay does.
   */
  readonly change: (
    changes: ReadonlyArray<Change>,
    replay: boolean,
    holdFor: number,
  ) => Effect.Effect<StoreError | undefined>
  /** Clears the namespace now, or gives the failure and clears it later. */
  readonly clear: Effect.Effect<StoreError | undefined>
}

const owing = () => new StoreError({ message: "earlier invalidations have not reached it yet" })

const isEveryKey = (key: Bloom.Fingerprint) => Bloom.fingerprint(EVERY_KEY).every((hash, index) => hash === key[index])

/** Opens a cache's namespace. Others reach it through `openSession`, which shares it. */
export const makeSession: (store: Service, cache: string) => Effect.Effect<Session, never, Scope.Scope> =
  Effect.fnUntraced(function* (store: Service, cache: string) {
    const listeners = new Set<(event: FeedEvent) => void>()
    const clock = yield* Clock.Clock
    const link = new Link(() => clock.currentTimeMillisUnsafe())
    const emit = (event: FeedEvent) => {
      if (event._tag === "Link") link.update(event)
      for (const listener of listeners) listener(event)
    }

    const namespace = yield* store.open(cache, emit)
    const runtime = yield* makeRuntime
    const lanes = makeLanes(runtime, namespace)

    const logs = cache === TAGS ? makeTagLogs(runtime, namespace) : undefined

    // A mirror that is downloaded after the announcement must already hold the key.
    const addToFilter: Prelude = (change, done) => {
      const holdMs = change._tag === "Intend" ? change.ttlMs : (change.holdMs ?? 0)
      // A `Put` cannot be sent again, so the step before it is also what finds a dead connection.
      if (change._tag === "Put" || !namespace.filter.addsWithChanges?.())
        return lanes.addToFilter([change.key, holdMs], done)
      return done(undefined, { add: { key: Bloom.fingerprint(change.key), holdMs }, ...change })
    }
    const unsentSets = new UnsentSets()
    const send = makeSendChanges(runtime, lanes, logs?.note ?? addToFilter, unsentSets)
    /** The longest hold that any writer here has asked for. A change that is replayed has it too. */
    let holdMs: number | undefined
    let heldUntil = -Infinity

    const clearing = logs === undefined ? namespace.clear : Effect.andThen(logs.noteAll, namespace.clear)
    const clearOnce = Effect.match(clearing, { onFailure: (error) => [error], onSuccess: () => [] })
    const clear = (patient: boolean) => (patient ? patiently(runtime, () => clearOnce) : clearOnce)

    const invalidate = (ids: ReadonlyArray<string>, patient: boolean) =>
      send(
        ids.map((key) => ({ _tag: "Invalidate", key, intent: undefined, holdMs })),
        patient,
      )

    // A clearing may stand for the invalidations of a backlog that grew too long, so it brings their hold on every key.
    const holdAndClear = (patient: boolean) =>
      Effect.flatMap(invalidate([EVERY_KEY], patient), ([error]) => (error ? Effect.succeed([error]) : clear(patient)))

    const backlog = yield* makeBacklog(cache || TAGS_LABEL, runtime, {
      clear: (patient) => (holdMs === undefined ? clear(patient) : holdAndClear(patient)),
      invalidate,
    })

    const distrusted = makeDistrusted(backlog, emit)
    const stamps = makeStampLanes(runtime, namespace, distrusted)

    listeners.add((event) => {
      stamps.heard.note(event)
      logs?.hear(event)
      if (event._tag === "Link" && event.reachable) backlog.retry()
    })

    const { filter } = namespace
    const session: Session = {
      store,
      namespace,
      stamps,
      editions: [],
      wasHolding: (at) => at < heldUntil,
      logs,
      link,
      emit,
      distrusts: backlog.owes,
      distrust: distrusted.add,
      subscribe: (listener) =>
        Effect.asVoid(
          Effect.acquireRelease(
            Effect.sync(() => listeners.add(listener)),
            () => Effect.sync(() => listeners.delete(listener)),
          ),
        ),
      claim: (id, operation, done) => {
        const claim = () => lanes.claims(operation, done as (reply: Reply | StoreError) => void)
        if (!backlog.owes(id)) return claim()
        runtime
          .fork(backlog.settle(id))
          .addObserver((settled) =>
            Exit.isSuccess(settled) && settled.value ? claim() : runtime.defer(() => done(owing())),
          )
      },
      renewals: lanes.renewals,
      endings: lanes.endings,
      pace: lanes.pace,
      admit: (id) => Effect.callback((resume) => lanes.addToFilter([id, 0], (error) => resume(Effect.succeed(error)))),
      intents: new SharedIntents(),
      unsentSets,
      change: (changes, replay, holdFor) =>
        Effect.map(send(changes, true), (errors) => {
          changes.forEach(({ _tag, key }, index) => {
            const asked = _tag === "Intend" ? 0 : holdFor
            if (asked > (holdMs ?? 0)) holdMs = asked
            if (asked > 0) heldUntil = Math.max(heldUntil, runtime.elapsed() + asked)
            if (replay && errors[index] !== undefined) backlog.owe(key)
            emit({ _tag: "Changed", key })
          })
          return errors.find(isStoreError)
        }),
      clear: Effect.map(clear(true), ([error]) => {
        if (error !== undefined) backlog.oweClear()
        emit({ _tag: "Cleared" })
        return error
      }),
      filter: {
        // An intent on every key holds that one, and stands for rows that no scan can see yet.
        beginFill: (request) =>
          Effect.flatMap(filter.beginFill(request), (reply) =>
            reply._tag === "Granted" && reply.held.some(isEveryKey)
              ? Effect.as(filter.abandonFill(request.token), { _tag: "Busy" })
              : Effect.succeed(reply),
          ),
        renewFill: (token, leaseMs) => filter.renewFill(token, leaseMs),
        finishFill: (token, bytes, ttlMs) => filter.finishFill(token, bytes, ttlMs),
        abandonFill: (token) => filter.abandonFill(token),
        // A key whose invalidation is owed may be missing from the filter too.
        download: Effect.suspend(() => (distrusted.isEmpty() ? filter.download : Effect.fail(owing()))),
        test: (id) =>
          Effect.callback((resume) => {
            if (distrusted.owes(id)) return resume(Effect.succeed(true))
            lanes.testFilter(id, (answer) =>
              resume(isStoreError(answer) ? Effect.fail(answer) : Effect.succeed(distrusted.owes(id) || answer)),
            )
          }),
      },
    }
    return session
  })
