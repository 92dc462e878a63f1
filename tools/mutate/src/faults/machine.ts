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
      find: "const answers = flight.take(failureFor)\n    return release(flight, () => deliver(answers))",
      replace: "return release(flight, () => flight.answer(failureFor))",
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
    {
      name: "a load's timer is not cancelled",
      find: "cancelTimeout()\n",
      replace: "\n",
      harmless: "a flight ignores the timeout of a load that has ended, and closing stops the timer",
    },
    {
      name: "a load times out early",
      find: "makeTicker(runtime, lookups.timeoutMs)",
      replace: "makeTicker(runtime, lookups.timeoutMs / 2)",
    },
    {
      name: "a second lookup starts beside one that is stuck",
      find: "flight.closing && !releasing ? DONE : {",
      replace: "!releasing ? goRound(flight) : {",
    },
  ]),
  ...inFile("core/src/internal/load/machine/index.ts", [
    {
      name: "a stuck lookup keeps its lease",
      test: "packages/testkit/test/races.test.ts",
      find: "state.load === event.load ? giveUpOn(flight, state.load) : state",
      replace: "state.load === event.load ? state : state",
    },
    {
      name: "a lookup is stopped when its last caller leaves",
      find: "if (flight.closing || !state.load.lookingUp) state.load.stop()",
      replace: "state.load.stop()",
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
      find: '"outage" : "once", result.load.began)',
      replace: '"outage" : "once", state.sent)',
    },
    {
      name: "an accepted commit vouches for the time until its reply",
      find: '"store" : "once", state.sent,',
      replace: '"store" : "once", mark(),',
    },
    {
      name: "a refused commit may be kept locally",
      find: 'isStoreError(reply) ? "outage" : "once"',
      replace: 'isStoreError(reply) ? "outage" : "store"',
    },
    {
      name: "a commit that got no answer counts as accepted",
      find: 'if (reply._tag === "Accepted")\n      results.offer(',
      replace: 'if (reply._tag !== "Refused") results.offer(',
    },
    {
      name: "a flight ends with waiters left",
      find: '"once", result.load.began)\n    return goRound(flight)',
      replace: '"once", result.load.began)\n    return DONE',
    },
  ]),
]
