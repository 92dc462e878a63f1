import { type Fault, inFile } from "../Fault.ts"

/** Faults in the steps of a flight. */
export const machine: ReadonlyArray<Fault> = [
  ...inFile("core/src/internal/load/machine/claiming.ts", [
    {
      name: "the mutex loads beside the holder",
      find: "if (policy === undefined) return inTurn",
      replace: "return inTurn",
    },
    {
      name: "a get fails whenever the store is down",
      find: 'if (policy?.onStoreDown !== "fail") return',
      replace: "if (policy === undefined) return",
    },
  ]),
  ...inFile("core/src/internal/load/machine/common.ts", [
    {
      name: "a failure goes to those who join during the release",
      find: "const answers = flight.take(failureFor)\n    options.results.noteFailures(flight.load!, answers)\n    release(flight, () => deliver(answers))",
      replace: "release(flight, () => flight.answer(failureFor))",
    },
  ]),
  ...inFile("core/src/internal/load/machine/loading.ts", [
    {
      name: "an error goes to those who began after a change",
      find: "if (waiter.began >= overtaken) return undefined",
      replace: "",
    },
    {
      name: "a retry inherits a timeout",
      find: "waiter.joinedAt > dueAt - lookups.timeoutMs / 2",
      replace: "false",
    },
    {
      name: "a sponsor's leaving fails the others",
      find: "orphaned && !isBackground(waiter.kind) ? undefined : failure",
      replace: "failure",
    },
    { name: "a load's timer is not cancelled", find: "cancelTimeout()\n", replace: "\n" },
    {
      name: "a load times out early",
      find: "makeTicker(runtime, lookups.timeoutMs)",
      replace: "makeTicker(runtime, lookups.timeoutMs / 2)",
    },
    {
      name: "a second lookup starts beside one that is stuck",
      find: "if (flight.closing) return end(flight)",
      replace: "return goRound(flight)",
    },
    {
      name: "a stuck lookup keeps its lease",
      test: "packages/testkit/test/races.test.ts",
      find: "if (load.fiber!.pollUnsafe() !== undefined) return",
      replace: "return",
    },
  ]),
  ...inFile("core/src/internal/load/machine/index.ts", [
    {
      name: "a lookup is stopped when its last caller leaves",
      find: " && (closing || !load?.lookingUp)",
      replace: "",
    },
  ]),
  ...inFile("core/src/internal/load/machine/storing.ts", [
    {
      name: "a load is committed while an invalidation is owed",
      find: " || session.distrusts(flight.id)",
      replace: "",
    },
    {
      name: "a load without a lease goes to late joiners",
      find: "offer(flight, result, origin, load.began)",
      replace: "offer(flight, result, origin, mark())",
    },
    {
      name: "a refused commit goes to late joiners",
      find: '"outage" : "once", load.began)',
      replace: '"outage" : "once", sent)',
    },
    {
      name: "an accepted commit vouches for the time until its reply",
      find: '"store" : "once", sent,',
      replace: '"store" : "once", mark(),',
    },
    {
      name: "a refused commit may be kept locally",
      find: 'isStoreError(reply) ? "outage" : "once"',
      replace: 'isStoreError(reply) ? "outage" : "store"',
    },
    {
      name: "a commit that got no answer counts as accepted",
      find: 'if (reply._tag === "Accepted") results.offer(',
      replace: 'if (reply._tag !== "Refused") results.offer(',
    },
    {
      name: "a flight ends with waiters left",
      find: '"once", load.began)\n      goRound(flight)',
      replace: '"once", load.began)\n      common.end(flight)',
    },
    {
      name: "a refresh counts as committed when the store did not answer its commit",
      find: "committed: !isStoreError(reply)",
      replace: "committed: true",
    },
  ]),
]
