import { type Fault, inFile } from "../Fault.ts"

/** Faults in flights, leases and lookups. */
export const load: ReadonlyArray<Fault> = [
  ...inFile("core/src/internal/load/claim.ts", [
    {
      name: "a Filled reply counts from when it arrives",
      find: "asked: flight.claimSent,",
      replace: "asked: mark(),",
    },
    {
      name: "a slot that was refused is claimed again",
      find: "if (refused) flight.seen ??= header()",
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
    {
      name: "a value outlasts the ttl of what it was made from",
      find: "shorten(lifetime, ttlMs)",
      replace: "lifetime.freshMs",
    },
  ]),
  ...inFile("core/src/internal/lookup/runningLoad.ts", [
    {
      name: "a sponsor that has left is not noticed",
      find: " || !this.waiters.has(this.sponsor)",
      replace: "",
    },
    { name: "a load that is told to stop runs on", find: "this.fiber?.interruptUnsafe()", replace: "" },
  ]),
  ...inFile("core/src/internal/load/join.ts", [
    {
      name: "one cancellation abandons the flight",
      find: "if (flight.waiters.delete(waiter) && flight.waiters.size === 0) machine.desert(flight)",
      replace: 'if (flight.waiters.delete(waiter) && flight.state._tag === "Loading") flight.state.load.stop()',
    },
    {
      name: "each caller has a flight of its own",
      find: "const existing = flights.get(id)",
      replace: "const existing = undefined as Flight<K, A, E> | undefined",
    },
    {
      name: "a change does not overtake a failing load",
      find: 'if (flight !== undefined && event._tag === "Changed") overtake(flight)',
      replace: "",
    },
    {
      name: "a clearing does not overtake a failing load",
      find: "return flights.forEach(overtake)",
      replace: "return",
    },
    {
      name: "closing does not wait for its flights",
      find: "flights.size === 0 ? Effect.void : idle.await",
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
      find: "flight?.wake()",
      replace: "",
      harmless: "waiters poll every 100 ms",
    },
  ]),
]
