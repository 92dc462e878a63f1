import { type Fault, inFile } from "../Fault.ts"

/** Faults in holds, batches, getSuccess, waitFor, the breaker's isFailure and the audit. */
export const sources: ReadonlyArray<Fault> = [
  ...inFile("core/src/store/Protocol.ts", [
    { name: "a change leaves no hold", find: "if (holdMs === 0) return state", replace: "return state" },
  ]),
  ...inFile("core/src/internal/write/writer.ts", [
    {
      name: "an intent does not cover the hold",
      find: "ttlMs: change.ttlMs + holdMs }",
      replace: "ttlMs: change.ttlMs }",
    },
    {
      name: "a clearing is not repeated after the hold",
      find: "Effect.andThen(clearOnce, Effect.delay(clearOnce, holdMs))",
      replace: "clearOnce",
    },
  ]),
  ...inFile("core/src/internal/session/session.ts", [
    { name: "a replay has no hold", find: "intent: undefined, holdMs })", replace: "intent: undefined })" },
    {
      name: "a backlog that overflows loses its hold",
      find: "holdMs === undefined ? clear(patient) : holdAndClear(patient)",
      replace: "clear(patient)",
    },
  ]),
  ...inFile("core/src/internal/load/results.ts", [
    {
      name: "a node that is cut off keeps what it loads under its own hold",
      test: "packages/core/test/holdFor.test.ts",
      find: "held || unwatched",
      replace: "unwatched",
    },
  ]),
  ...inFile("core/src/internal/lookup/pairs.ts", [
    {
      name: "a key whose row came back for its twin is absent",
      test: "packages/core/test/badKeys.test.ts",
      find: "anyMayBe || matches.has(skeletons[index]!)",
      replace: "anyMayBe",
    },
  ]),
  ...inFile("core/src/internal/codec/key/key.ts", [
    { name: "two spellings are two keys", find: "idOf: (key) => idOf(spelled(key))", replace: "idOf" },
  ]),
  ...inFile("core/src/strategies/bloom/spelled.ts", [
    {
      name: "a filter of other spellings is believed",
      test: "packages/core/test/spellings.test.ts",
      find: "answers.every((answer) => answer === true)",
      replace: "true",
    },
  ]),
  ...inFile("core/src/internal/lookup/batches.ts", [
    {
      name: "a chain loses one key at a time",
      harmless: "it is only slow, and at worst times out",
      test: "packages/core/test/batchCosts.test.ts",
      find: "Arr.chunksOf(needed, most)",
      replace: "Arr.chunksOf(needed, all.length - 1)",
    },
    {
      name: "calls stay large however much they rest on",
      harmless: "each is only made twice",
      test: "packages/core/test/batchCosts.test.ts",
      find: "open.members.size >= size.limit()",
      replace: "open.members.size >= maxBatch",
    },
    {
      name: "a call that rests on too much is used",
      harmless: "its values are only larger, or not stored",
      test: "packages/core/test/batchCosts.test.ts",
      find: "Exit.isSuccess(exit) && isTooHeavy(batch, load)",
      replace: "Exit.isSuccess(exit) && isTooHeavy(batch, load) && false",
    },
    {
      name: "a batch's failure reaches its first key alone",
      find: "runtime.contain(resume, Exit.isSuccess(exit) ? exit.value(id) : Effect.failCause(exit.cause))",
      replace:
        "runtime.contain(resume, Exit.isSuccess(exit) ? exit.value(id) : Effect.failCause(exit.cause))\n        if (Exit.isFailure(exit)) break",
    },
    {
      name: "a batch that needs its own key is not parted",
      find: "if (!load.parting) runtime.defer(() => fiber.interruptUnsafe())",
      replace: "",
    },
    {
      name: "a call of lookupMany works for its first key alone",
      find: "onBehalfOf([first, ...others], true)",
      replace: "onBehalfOf([first], true)",
    },
    {
      name: "a key that is asked for again in a smaller call still points at its first batch",
      find: "        member.batch = batch\n",
      replace: "",
    },
    {
      name: "a key leaves a running lookupMany call without waiting for it to end",
      find: "return load.lookingUp ? Effect.asVoid(Fiber.await(fiber)) : Effect.void",
      replace: "return Effect.void",
    },
  ]),
  ...inFile("core/src/internal/load/join.ts", [
    {
      name: "a wait that may be none makes a cycle",
      test: "packages/core/test/lostDependencies.test.ts",
      find: "waiter.doubtful = doubtful",
      replace: "",
    },
  ]),
  ...inFile("core/src/internal/lookup/runningLoad.ts", [
    {
      name: "one parted call is taken to end every cycle",
      harmless: "the cycle that is left ends in a timeout",
      test: "packages/core/test/lostDependencies.test.ts",
      find: "return this.mayWaitFor(other, waits)",
      replace: "return true",
    },
  ]),
  ...inFile("core/src/internal/lookup/retries.ts", [
    {
      name: "a call whose ends are bad passes for an outage for ever",
      harmless: "the laws let all the keys of a call share its failure",
      test: "packages/core/test/badKeys.test.ts",
      find: "givenUp % THIRD_SAMPLE_EVERY === 0",
      replace: "givenUp === 0",
    },
    {
      name: "a failed call's last key is not tried alone",
      harmless: "the laws let all the keys of a call share its failure",
      test: "packages/core/test/badKeys.test.ts",
      find: "taken < 2 ? taken :",
      replace: "taken < 2 ? 0 :",
    },
  ]),
  ...inFile("core/src/internal/read/get.ts", [
    { name: "getSuccess loads", find: "if (mustNotLoad(fiber, session)) return notCached", replace: "" },
  ]),
  ...inFile("core/src/strategies/logicalExpiry.ts", [
    {
      name: "an entry that grew too old during the wait is served",
      find: "now < servableUntil ?",
      replace: "true ?",
    },
    {
      name: "a waiting reader takes its reload's value",
      test: "packages/testkit/test/races.test.ts",
      find: "const { _tag } = yield* Effect.flatten(reloader.reload(key, id, seen))",
      replace:
        'const reloaded = yield* Effect.flatten(reloader.reload(key, id, seen))\n          const { _tag } = reloaded\n          if (reloaded._tag === "Loaded") return Option.some(reloaded.entry)',
    },
  ]),
  ...inFile("core/src/strategies/circuitBreaker.ts", [
    { name: "the breaker ignores isFailure", find: "!isFailure(reason.error)", replace: "false" },
  ]),
  ...inFile("core/src/strategies/audit.ts", [
    {
      name: "the audit reports an entry that agrees",
      find: "if (cache.isSame(value, seen.value)) return false",
      replace: "",
    },
  ]),
  ...inFile("core/src/Tags.ts", [
    {
      name: "a resolver's gets count for its first requester alone",
      find: "onBehalfOf(requesters, true)",
      replace: "onBehalfOf([first], true)",
    },
  ]),
]
