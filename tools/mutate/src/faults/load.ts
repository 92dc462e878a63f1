import { type Fault, inFile } from "../Fault.ts"

/** Faults in flights, leases and lookups. */
export const load: ReadonlyArray<Fault> = [
  ...inFile("core/src/internal/load/claim.ts", [
    {
      name: "a Filled reply counts from when it arrives",
      find: "asked: flight.claimSent }",
      replace: "asked: mark() }",
    },
    {
      name: "a slot that was refused is claimed again",
      find: 'if (refused) flight.seen ??= Slot.inspect(slot)?.header ?? ""',
      replace: "",
    },
    {
      name: "a claim skips the double check",
      find: "seen: isGet ? flight.seen : lead.seen,\n      told: isGet ? lead?.told?.number : undefined,",
      replace: 'seen: "",\n      told: undefined,',
    },
    {
      name: "a waiter asks for no hand-off",
      find: "told: isGet ? lead?.told?.number : undefined",
      replace: "told: undefined",
    },
    {
      name: "all processes claim under one name",
      find: "const owner = crypto.randomUUID()",
      replace: 'const owner = "owner"',
    },
  ]),
  ...inFile("core/src/internal/load/leaseWait.ts", [
    {
      name: "a waiter is told of a lease by a claim from before it began",
      find: "if (waiter.began < flight.claimSent) waiter.told ??= told",
      replace: "waiter.told ??= told",
    },
    {
      name: "a waiter forgets the first lease that it was told of",
      find: "waiter.told ??= told",
      replace: "waiter.told = told",
    },
    {
      name: "a waiter relies on the feed to wake it",
      find: "Math.min(POLL_MS, reply.remainingMs, patience(oldest))",
      replace: "patience(oldest)",
    },
    { name: "a waiter gives up long before maxWait", find: "+ maxWaitMs - now", replace: "+ maxWaitMs / 10 - now" },
  ]),
  ...inFile("core/src/internal/load/lease.ts", [
    { name: "a lease is never renewed", find: "if (onItsWay) return", replace: "return" },
    { name: "a lease is renewed once", find: "onItsWay = false\n          if", replace: "if" },
    { name: "a lease is renewed only as it ends", find: "Math.max(1, leaseMs / 3)", replace: "leaseMs" },
    {
      name: "a lease is not released",
      find: 'end({ _tag: "Release", key, owner, number }, stop, done)',
      replace: 'end({ _tag: "Release", key, owner, number: 0 }, stop, done)',
    },
  ]),
  ...inFile("core/src/internal/load/lifetimes.ts", [
    { name: "a stale entry is served past expiresAt", find: "if (now >= entry.expiresAt) return false", replace: "" },
    { name: "an entry is fresh past freshUntil", find: "if (now >= entry.freshUntil) return false", replace: "" },
    { name: "absence is kept without the sentinel", find: "if (isAbsent(value)) return NOT_KEPT", replace: "" },
  ]),
  ...inFile("core/src/internal/load/lookup.ts", [
    {
      name: "a sponsor that has left is not noticed",
      find: '(this.sponsor.kind === "reload" || !this.waiters.has(this.sponsor))',
      replace: 'this.sponsor.kind === "reload"',
    },
    { name: "a load that is told to stop runs on", find: "this.fiber?.interruptUnsafe()", replace: "" },
  ]),
  ...inFile("core/src/internal/load/join.ts", [
    {
      name: "one cancellation abandons the flight",
      find: "if (flight.waiters.delete(waiter) && flight.waiters.size === 0) dispatch(flight, DESERTED)",
      replace: 'if (flight.waiters.delete(waiter) && flight.state._tag === "Loading") flight.state.load.stop()',
    },
    {
      name: "each caller has a flight of its own",
      find: "const existing = flights.items.get(id)",
      replace: "const existing = undefined as Flight<K, A, E> | undefined",
    },
    {
      name: "a change does not overtake a failing load",
      find: 'if (flight !== undefined && event._tag === "Changed") overtake(flight)',
      replace: "",
    },
    {
      name: "a clearing does not overtake a failing load",
      find: "return flights.items.forEach(overtake)",
      replace: "return",
    },
    {
      name: "closing does not wait for its flights",
      find: "flights.items.size === 0 ? Effect.void : idle.await",
      replace: "Effect.void",
    },
    {
      name: "a lookup has its caller's context",
      find: "const lends = sponsored ? surroundingsOf(fiber) : undefined",
      replace: "const lends = surroundingsOf(fiber)",
    },
    {
      name: "a lookup keeps its seat while it waits",
      find: "within === undefined ? outcome : fiber.getRef(WhileWaiting)(outcome)",
      replace: "outcome",
    },
    {
      name: "the feed wakes no waiter",
      find: "flight?.wake.openUnsafe()",
      replace: "",
      harmless: "waiters poll every 100 ms",
    },
  ]),
  ...inFile("core/src/internal/load/machine.ts", [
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
    {
      name: "a failure goes to those who join during the release",
      find: "const answers = flight.take(failureFor)\n    return release(flight, () => deliver(answers))",
      replace: "return release(flight, () => flight.answer(failureFor))",
    },
    {
      name: "an error goes to those who began after a change",
      find: "(waiter.began < load.overtaken ? failureFor(waiter) : undefined)",
      replace: "failureFor(waiter)",
    },
    {
      name: "a sponsor's leaving fails the others",
      find: '(orphaned && waiter.kind !== "reload" ? undefined : failure)',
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
    {
      name: "a stuck lookup keeps its lease",
      test: "packages/testkit/test/races.test.ts",
      find: "state.load === event.load ? giveUpOn(flight, state.load) : state",
      replace: "state.load === event.load ? state : state",
    },
    {
      name: "a load is committed while an invalidation is owed",
      find: " || session.distrusts(flight.id)",
      replace: "",
    },
    {
      name: "a load without a lease goes to late joiners",
      find: "offer(flight, load, packed, origin, load.began)",
      replace: "offer(flight, load, packed, origin, mark())",
    },
    {
      name: "a refused commit goes to late joiners",
      find: '"outage" : "once", load.began)',
      replace: '"outage" : "once", state.sent)',
    },
    {
      name: "an accepted commit vouches for the time until its reply",
      find: '"store" : "once", state.sent)',
      replace: '"store" : "once", mark())',
    },
    {
      name: "a refused commit may be kept locally",
      find: 'isStoreError(reply) ? "outage" : "once"',
      replace: 'isStoreError(reply) ? "outage" : "store"',
    },
    {
      name: "a commit that got no answer counts as accepted",
      find: 'if (reply._tag === "Accepted") offer(',
      replace: 'if (reply._tag !== "Refused") offer(',
    },
    {
      name: "a flight ends with waiters left",
      find: '"once", load.began)\n    return goRound(flight)',
      replace: '"once", load.began)\n    return DONE',
    },
    {
      name: "a lookup is stopped when its last caller leaves",
      find: "if (flight.closing || !state.load.lookingUp) state.load.stop()",
      replace: "state.load.stop()",
    },
  ]),
]
