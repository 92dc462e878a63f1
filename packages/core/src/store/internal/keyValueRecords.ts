import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import * as Time from "../../Time.ts"
import { KeyValueStore, type KeyValueStoreError } from "../../unstable.ts"
import * as Bloom from "../Bloom.ts"
import { StoreError } from "../CacheStore.ts"
import type { State } from "../Protocol.ts"
import type { Records } from "../RecordStore.ts"
import * as Slot from "../Slot.ts"
import { addressOf, holdsLog, keysOf, makeStateTable } from "./stateTable.ts"

const PREFIX = "seawall-"
const SWEEP_MS = 600_000

const Stored = Schema.fromJsonString(
  Schema.Struct({ address: Schema.String, expiresAt: Schema.Finite, text: Schema.String }),
)
const decode = Schema.decodeUnknownOption(Stored)
const encode = Schema.encodeSync(Stored)

// A hash makes a short name that any file system takes. Keys that share one evict each other, but are never confused,
// as the record names its own address.
const nameOf = (address: string) => PREFIX + Bloom.fingerprint(address).join("-")

/** Records whose entries are in a `KeyValueStore`. Leases and intents end with the process, and stay in its memory. */
export const keyValueRecords: Effect.Effect<Records, never, KeyValueStore | Scope.Scope> = Effect.gen(function* () {
  const store = yield* KeyValueStore
  const clock = yield* Time.steady
  const control = yield* makeStateTable(Infinity)
  const lock = Semaphore.makeUnsafe(1)

  const atomically = <A>(effect: Effect.Effect<A, KeyValueStoreError>) =>
    lock
      .withPermit(Effect.uninterruptible(effect))
      .pipe(Effect.mapError((error) => new StoreError({ message: `KeyValueStore.${error.method} failed` })))

  const load = (name: string) => Effect.map(store.get(name), (text) => Option.getOrUndefined(decode(text)))

  const entryAt = (address: string) =>
    Effect.map(load(nameOf(address)), (stored): State["entry"] => (stored?.address === address ? stored : undefined))

  const save = (address: string, entry: State["entry"]) =>
    entry === undefined
      ? store.remove(nameOf(address))
      : store.set(
          nameOf(address),
          encode({ address, text: entry.text, expiresAt: Math.min(entry.expiresAt, Slot.NEVER) }),
        )

  /** The addresses of the live entries. Removes the others on the way. */
  const sweep = Effect.gen(function* () {
    const addresses: Array<string> = []
    const visit = Effect.fnUntraced(function* (name: string) {
      const stored = yield* load(name)
      if (stored !== undefined && stored.expiresAt > clock.currentTimeMillisUnsafe()) addresses.push(stored.address)
      else yield* store.remove(name)
    })
    for (const name of yield* atomically(store.keys)) if (name.startsWith(PREFIX)) yield* atomically(visit(name))
    return addresses
  })
  yield* Effect.forkScoped(Effect.forever(Effect.andThen(Effect.ignore(sweep, { log: "Warn" }), Time.idle(SWEEP_MS))))

  return {
    get: (cache, key) => Effect.map(atomically(entryAt(addressOf(cache, key))), (entry) => ({ entry })),
    modify: (cache, key, f) =>
      atomically(
        Effect.gen(function* () {
          const address = addressOf(cache, key)
          if (holdsLog(cache, key)) return control.modify(address, f)
          const entry = yield* entryAt(address)
          const result = f({ ...control.get(address), entry })
          if (result.state.entry !== entry) yield* save(address, result.state.entry)
          control.set(address, { ...result.state, entry: undefined })
          return result
        }),
      ),
    keys: (cache) => Effect.map(sweep, (stored) => new Set(keysOf(cache, [...control.addresses(), ...stored]))),
  }
})
