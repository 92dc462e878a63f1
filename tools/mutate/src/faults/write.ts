import { type Fault, inFile } from "../Fault.ts"

/** Faults in writes, intents and transactions. */
export const write: ReadonlyArray<Fault> = [
  ...inFile("core/src/internal/write/intents.ts", [
    {
      name: "an intent is never renewed",
      find: "if (liveUntil.size > 0) renewal ??= runtime.fork(Effect.forever(Effect.delay(renew, INTENT_MS / 3)))",
      replace: "",
    },
    {
      name: "an intent is renewed only as it ends",
      test: "packages/testkit/test/races.test.ts",
      find: "Effect.delay(renew, INTENT_MS / 3)",
      replace: "Effect.delay(renew, INTENT_MS)",
    },
    {
      name: "one live intent vouches for all the keys of a transaction",
      test: "packages/testkit/test/races.test.ts",
      find: "ids.every((id) => now < liveUntil.get(id)!)",
      replace: "ids.some((id) => now < liveUntil.get(id)!)",
    },
    {
      name: "a write succeeds after its intent lapsed",
      find: "outlivedMutation ? undefined : error",
      replace: "undefined",
    },
    {
      name: "a renewal that failed counts",
      find: "if (error === undefined) for (const id of ids)",
      replace: "for (const id of ids)",
    },
    { name: "a write's last invalidation is not replayed", find: "send(ends(), true)", replace: "send(ends(), false)" },
    {
      name: "a write that proceeds forgets its keys",
      find: "if (error !== undefined && regardless)",
      replace: "if (false)",
    },
    {
      name: "all writes share one intent",
      find: "const intent = crypto.randomUUID()",
      replace: 'const intent = "intent"',
    },
    {
      name: "a write that opened a shared intent ends it while others still use it",
      find: "intent: last?.id,",
      replace: "intent: last?.id ?? intent,",
    },
  ]),
  ...inFile("core/src/internal/session/sharedIntents.ts", [
    {
      name: "the first write to leave an intent ends it",
      find: "if (--shared.users > 0) return undefined",
      replace: "if (--shared.users > 0) return shared",
    },
    {
      name: "the last write to leave an intent forgets another's doubt",
      test: "packages/core/test/hotSpots.test.ts",
      find: "Math.max(shared.neededUntil, neededUntil)",
      replace: "neededUntil",
    },
    {
      name: "the id of an ended intent is used again by the next write",
      find: "    this.open.delete(key)\n",
      replace: "",
    },
  ]),
  ...inFile("core/src/internal/write/obligations.ts", [
    { name: "a failed mutation ends its intent", find: "this.doubtful ||= failed", replace: "" },
    {
      name: "an intent is renewed after its write",
      find: "last ? obligation.letGo : Effect.void",
      replace: "Effect.void",
      harmless: "the key is then never stored again, which costs loads and breaks no law",
    },
    {
      name: "a transaction that goes on forgets a failed write",
      find: "this.doubtful ||= failed",
      replace: "this.doubtful = failed",
    },
  ]),
  ...inFile("core/src/internal/write/transaction.ts", [
    {
      name: "a transaction ends its intents early",
      find: "const transaction = enclosing?.transaction ?? new Transaction()\n  transaction.enter(sqlTransactionIn(fiber.context))\n  const exit = yield* Effect.exit(inLevel(body(transaction), transaction, enclosing))\n  transaction.leave(Exit.isFailure(exit))\n  if (enclosing?.open) return yield* exit",
      replace:
        "const transaction = new Transaction()\n  transaction.enter(sqlTransactionIn(fiber.context))\n  const exit = yield* Effect.exit(inLevel(body(transaction), transaction, enclosing))\n  transaction.leave(Exit.isFailure(exit))",
    },
    { name: "a write hides that it was not confirmed", find: "?? Effect.fail(error))", replace: "?? Effect.void)" },
  ]),
  ...inFile("core/src/internal/write/writer.ts", [
    {
      name: "a change in a transaction is made at once",
      find: "enclosed ? enclose(undefined, pending) : now",
      replace: "now",
    },
    {
      name: "a write mutates although its intent was refused",
      find: 'proceed ? recorded : orUnavailable(recorded, "refused")',
      replace: "recorded",
    },
    {
      name: "a write mutates before its intent",
      find: 'Effect.andThen(proceed ? recorded : orUnavailable(recorded, "refused"), carried(mutation))',
      replace: 'Effect.tap(mutation, proceed ? recorded : orUnavailable(recorded, "refused"))',
    },
    {
      name: "a mutation can be interrupted",
      find: "return Effect.uninterruptible(\n",
      replace: "return Effect.interruptible(",
      harmless: "such a write has not succeeded, and its key still stays out for one more term",
    },
    {
      name: "a failed invalidation is not owed",
      find: "send(ids.map(toChange), true)",
      replace: "send(ids.map(toChange), false)",
    },
    {
      name: "invalidateMany takes its first key alone",
      find: 'changeKeys("invalidateMany", list',
      replace: 'changeKeys("invalidateMany", list.slice(0, 1)',
    },
    {
      name: "writeMany takes its first key alone",
      find: 'write("writeMany", list',
      replace: 'write("writeMany", list.slice(0, 1)',
    },
    {
      name: "invalidateAll is not repeated after its transaction",
      find: 'confirm: () => orUnavailable(clearOnce, "unconfirmed")',
      replace: "confirm: () => Effect.void",
    },
    {
      name: "invalidateAll in a transaction records no intent",
      find: "intentsOf(transaction).add([EVERY_KEY], true)",
      replace: "Effect.undefined",
    },
  ]),
]
