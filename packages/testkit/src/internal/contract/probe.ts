import { CacheStore, type Protocol, Slot, type Store, StoreError } from "@seawall/core"
import * as Clock from "effect/Clock"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import * as Formatter from "effect/Formatter"
import type * as Scope from "effect/Scope"

/** A store broke a promise of `CacheStore`. */
export class ContractViolation extends Data.TaggedError("ContractViolation")<{ readonly message: string }> {}

/** Outlasts any case, however busy the machine is. */
export const LONG_MS = 600_000
/** For what a case waits to see expire. No case relies on acting within it. */
export const SHORT_MS = 60
const PATIENCE_MS = 15_000
const POLL_MS = 20

type Failure = ContractViolation | StoreError

/** What a case is given. */
export interface Harness {
  /** Opens a namespace under a name of this case's own, which ends in `suffix`. */
  readonly open: (suffix?: string) => Effect.Effect<Probe, never, Scope.Scope>
  readonly elapse: (millis: number) => Effect.Effect<void>
  /** Lets time pass until the check holds. */
  readonly eventually: <A>(check: Effect.Effect<A, Failure>) => Effect.Effect<A, Failure>
}

/** Cases by the promise that each checks. */
export type Cases<Extra = unknown> = Record<
  string,
  (harness: Harness & Extra) => Generator<Effect.Effect<unknown, Failure, Scope.Scope>, void, never>
>

export const same = (actual: unknown, expected: unknown, what: string): Effect.Effect<void, ContractViolation> =>
  holds(Equal.equals(actual, expected), `${what} should be ${show(expected)}, but is ${show(actual)}`)

export const holds = (condition: boolean, message: string): Effect.Effect<void, ContractViolation> =>
  condition ? Effect.void : Effect.fail(new ContractViolation({ message }))

export const show = (value: unknown): string => Formatter.format(value).slice(0, 400)

/** A slot whose header differs for each value, and which never expires by its own times. */
export const slot = (value: number, version = "v1"): string =>
  Slot.make(version, { freshUntil: Slot.NEVER, expiresAt: Slot.NEVER, loadMs: value }, `${value}`)

type Fields<Operation> = Partial<Omit<Operation, "_tag">>

/** One open namespace, with a short form of each operation. The key is `"k"` unless another is given. */
export class Probe {
  readonly namespace: Store.Namespace
  readonly events: ReadonlyArray<Store.FeedEvent>

  constructor(namespace: Store.Namespace, events: ReadonlyArray<Store.FeedEvent>) {
    this.namespace = namespace
    this.events = events
  }

  run(operation: Protocol.Operation): Effect.Effect<Protocol.Reply, StoreError> {
    return Effect.flatMap(this.namespace.apply([operation]), ([reply]) => answered(reply!))
  }

  /** Checks that the key's entry holds these slots, or that there is none. */
  stores(slots: ReadonlyArray<string>, key = "k"): Effect.Effect<void, Failure> {
    return Effect.flatMap(this.namespace.read([key]), ([text]) =>
      Effect.flatMap(answered(text), (entry) =>
        same(entry, slots.length === 0 ? undefined : Slot.join(slots), `the entry of ${show(key)}`),
      ),
    )
  }

  claim(owner: string, fields?: Fields<Protocol.Claim>): Effect.Effect<Protocol.Reply, StoreError> {
    const defaults = { key: "k", leaseMs: LONG_MS, version: "v1", seen: undefined, told: undefined, wait: false }
    return this.run({ _tag: "Claim", owner, ...defaults, ...fields })
  }

  /** Claims, and checks the kind of the answer. */
  expect<Tag extends Protocol.ClaimReply["_tag"]>(
    tag: Tag,
    owner: string,
    fields?: Fields<Protocol.Claim>,
  ): Effect.Effect<Extract<Protocol.ClaimReply, { _tag: Tag }>, Failure> {
    return Effect.flatMap(this.claim(owner, fields), (reply) =>
      Effect.as(
        holds(reply._tag === tag, `the claim of ${owner} should be ${tag}, but is ${show(reply)}`),
        reply as Extract<Protocol.ClaimReply, { _tag: Tag }>,
      ),
    )
  }

  grant(owner: string, fields?: Fields<Protocol.Claim>): Effect.Effect<Protocol.Grant, Failure> {
    return Effect.map(this.expect("Granted", owner, fields), ({ number }) => ({
      key: fields?.key ?? "k",
      owner,
      number,
    }))
  }

  private verdict(expected: Protocol.Verdict["_tag"], operation: Protocol.Operation) {
    return Effect.flatMap(this.run(operation), (reply) => same(reply._tag, expected, `the ${operation._tag}`))
  }

  commit(
    expected: Protocol.Verdict["_tag"],
    grant: Protocol.Grant,
    fields?: Fields<Protocol.Commit>,
  ): Effect.Effect<void, Failure> {
    const defaults = { version: "v1", slot: slot(1), ttlMs: LONG_MS, announce: false }
    return this.verdict(expected, { _tag: "Commit", ...grant, ...defaults, ...fields })
  }

  renew(expected: Protocol.Verdict["_tag"], grant: Protocol.Grant, leaseMs = LONG_MS): Effect.Effect<void, Failure> {
    return this.verdict(expected, { _tag: "Renew", ...grant, leaseMs })
  }

  release(expected: Protocol.Verdict["_tag"], grant: Protocol.Grant): Effect.Effect<void, Failure> {
    return this.verdict(expected, { _tag: "Release", ...grant })
  }

  invalidate(intent?: string, key = "k"): Effect.Effect<void, Failure> {
    return this.verdict("Accepted", { _tag: "Invalidate", key, intent })
  }

  intend(intent: string, ttlMs = LONG_MS): Effect.Effect<void, Failure> {
    return this.verdict("Accepted", { _tag: "Intend", key: "k", intent, ttlMs })
  }

  put(value: string, fields?: Fields<Protocol.Put>): Effect.Effect<void, Failure> {
    return this.verdict("Accepted", { _tag: "Put", key: "k", slot: value, ttlMs: LONG_MS, ...fields })
  }

  expire(): Effect.Effect<void, Failure> {
    return this.verdict("Accepted", { _tag: "Expire", key: "k" })
  }

  /** Claims past any stored slot and commits one. */
  load(value: number, version = "v1", ttlMs = LONG_MS): Effect.Effect<void, Failure> {
    return Effect.flatMap(this.grant("loader", { version, seen: "" }), (grant) =>
      this.commit("Accepted", grant, { version, slot: slot(value, version), ttlMs }),
    )
  }

  /** Checks that the latest `Link` says that the feed is trusted now. */
  get trusted(): Effect.Effect<void, ContractViolation> {
    return Effect.flatMap(Clock.currentTimeMillis, (now) => {
      const link = this.events.findLast((event) => event._tag === "Link")
      const trusted = link !== undefined && link.reachable && link.trustedUntil > now
      return holds(trusted, `the feed should be trusted, but its latest Link is ${show(link)}`)
    })
  }
}

const answered = <A>(answer: A | StoreError): Effect.Effect<A, StoreError> =>
  answer instanceof StoreError ? Effect.fail(answer) : Effect.succeed(answer)

export const makeHarness = (elapse: Harness["elapse"]): Effect.Effect<Harness, never, CacheStore> =>
  Effect.gen(function* () {
    const store = yield* CacheStore
    // Cases may share a server, with each other and with earlier runs.
    const name = `contract-${crypto.randomUUID()}`
    return {
      elapse,
      open: (suffix = "") =>
        Effect.suspend(() => {
          const events: Array<Store.FeedEvent> = []
          return Effect.map(
            store.open(name + suffix, (event) => events.push(event)),
            (namespace) => new Probe(namespace, events),
          )
        }),
      eventually: Effect.fnUntraced(function* (check) {
        const deadline = (yield* Clock.currentTimeMillis) + PATIENCE_MS
        while ((yield* Clock.currentTimeMillis) < deadline) {
          const result = yield* Effect.result(check)
          if (result._tag === "Success") return result.success
          yield* elapse(POLL_MS)
        }
        return yield* check
      }),
    }
  })
