import { type Fault, inFile } from "../Fault.ts"

/** Faults in a process's dealings with the store. */
export const client: ReadonlyArray<Fault> = [
  ...inFile("core/src/internal/session/backlog.ts", [
    { name: "a debt is never replayed", find: "runtime.fork(replayer)", replace: "" },
    { name: "a replay that failed pays the debt", find: "if (errors[index]) owed.set(id, debt)", replace: "" },
    { name: "the backlog is replayed only once", find: "      replaying = false\n", replace: "" },
    {
      name: "a replay pays a debt that arose after it was sent",
      find: "debt === undefined || debt > sent",
      replace: "debt === undefined",
    },
    {
      name: "an owed clearing leaves the store believed",
      find: "allOwed !== undefined || (owed.size > 0 && owed.has(id))",
      replace: "owed.has(id)",
    },
    {
      name: "a clearing that failed again is forgotten",
      find: "if ((yield* replay.clear(patient)).length > 0) return",
      replace: "yield* replay.clear(patient)",
    },
    {
      name: "a returning store does not hasten the replay",
      find: "retry: () => void retry.openUnsafe()",
      replace: "retry: () => {}",
      harmless: "the replay is tried every second anyway",
    },
    { name: "a backlog that overflows is dropped", find: "owed.clear()\n        oweClear()", replace: "owed.clear()" },
    {
      name: "a replay pays a clearing that was owed after it was sent",
      find: "if (allOwed === debt) allOwed",
      replace: "allOwed",
    },
  ]),
  ...inFile("core/src/internal/session/changes.ts", [
    {
      name: "a change that failed is reported as made",
      find: "errorIn(reply) ?? preludeError",
      replace: "preludeError",
    },
    {
      name: "a change succeeds though its key did not reach the filter",
      find: "errorIn(reply) ?? preludeError",
      replace: "errorIn(reply)",
    },
    {
      name: "a change does not wait for the store",
      find: "return patient ?",
      replace: "return false ?",
      harmless: "the change then fails with a cause, and is owed",
    },
  ]),
  ...inFile("core/src/internal/session/link.ts", [
    {
      name: "a thawed process believes that it is still cut off",
      find: "(event.cutOffUntil ?? Infinity)",
      replace: "Infinity",
    },
  ]),
  ...inFile("core/src/internal/session/session.ts", [
    {
      name: "a change is not added to the filter",
      find: "lanes.addToFilter([change.key,",
      replace: 'lanes.addToFilter(["",',
    },
    {
      name: "an intent leaves no hold",
      find: 'change._tag === "Intend" ? change.ttlMs : (change.holdMs ?? 0)',
      replace: "0",
    },
    {
      name: "the store is believed while an invalidation is owed",
      find: "distrusts: backlog.owes",
      replace: "distrusts: () => false",
    },
    {
      name: "a claim does not pay what is owed first",
      find: "if (!backlog.owes(id)) return claim()",
      replace: "return claim()",
    },
    { name: "a writer hears of its own change by the feed", find: 'emit({ _tag: "Changed", key })', replace: "" },
    { name: "a writer hears of its own clearing by the feed", find: 'emit({ _tag: "Cleared" })', replace: "" },
    {
      name: "a failed clearing is not owed",
      find: "if (error !== undefined) backlog.oweClear()",
      replace: "",
    },
    {
      name: "a mirror is downloaded while keys are owed",
      find: "(distrusted.isEmpty() ? filter.download : Effect.fail(owing()))",
      replace: "filter.download",
    },
    {
      name: "the filter is believed about a key that is owed",
      find: "if (distrusted.owes(id)) return resume(Effect.succeed(true))",
      replace: "",
      test: "packages/testkit/test/races.test.ts > the filter is not believed about an owed key",
    },
    {
      name: "a change of many keys fails only if its first does",
      find: "return errors.find(isStoreError)",
      replace: "return errors[0]",
    },
    {
      name: "a change that should add its key to the filter does not",
      find: "{ add: { key: Bloom.fingerprint(change.key), holdMs }, ...change }",
      replace: "change",
    },
    {
      name: "the filter is filled while a transaction clears the cache",
      find: "reply.held.some(isEveryKey)",
      replace: "false",
    },
  ]),
  ...inFile("core/src/internal/session/distrusted.ts", [
    {
      name: "a tag that is distrusted is believed",
      find: "counts.has(id) || counts.has(EVERY_KEY)",
      replace: "counts.has(EVERY_KEY)",
    },
    {
      name: "distrust leaves the copies",
      find: "for (const key of ids) emit(",
      replace: "for (const key of []) emit(",
    },
  ]),
]
