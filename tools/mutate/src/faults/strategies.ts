import { type Fault, inFile } from "../Fault.ts"

/** Faults in the built-in strategies. */
export const strategies: ReadonlyArray<Fault> = [
  ...inFile("core/src/strategies/localTier/following.ts", [
    { name: "the local tier keeps a numeric key", find: "copies.delete(Number(event.key))", replace: "" },
    { name: "the local tier keeps a string key", find: "copies.delete(event.key)", replace: "" },
    { name: "a read that a change overtook is kept", find: "reading.delete(event.key)", replace: "" },
    {
      name: "a read that a clearing overtook is kept",
      test: "packages/testkit/test/races.test.ts",
      find: "reading.clear()",
      replace: "",
    },
    { name: "a clearing leaves the copies", find: "copies.clear()\n      reading.clear()", replace: "reading.clear()" },
    {
      name: "copies are served under a silent feed",
      find: "link.reachable ? now < trustedUntil :",
      replace: "link.reachable ? true :",
    },
    {
      name: "copies are served when cut off, despite bypass",
      find: 'return whenCutOff !== "bypass"',
      replace: "return true",
    },
    { name: "a copy from before a cut outlasts the feed's word", find: "now >= graceEnd", replace: "false" },
    {
      name: "a copy that is made while cut off is kept for its ttl",
      find: 'whenCutOff === "brief" && !wasReachable',
      replace: "false",
    },
    {
      name: "a brief copy is timed from the end of its load",
      find: "began + MAX_FEED_LAG_MS",
      replace: "now + MAX_FEED_LAG_MS",
    },
    {
      name: "any loaded value is kept",
      find: "if (!keepable || !usable(now)) return",
      replace: "if (!usable(now)) return",
    },
    {
      name: "a copy outlives its entry",
      find: "Math.min(entry.freshUntil + ahead, Math.floor(limit))",
      replace: "Math.floor(limit)",
    },
    {
      name: "a copy outlives the local ttl",
      find: "Math.min(entry.freshUntil + ahead, Math.floor(limit))",
      replace: "entry.freshUntil + ahead",
    },
    {
      name: "copies outlast a reconnect",
      find: "if (event.reachable && !wasReachable) dropAll()",
      replace: "",
      harmless: "a store that reconnects sends Cleared before its feed is trusted again",
    },
    {
      name: "a new local copy counts as checked against all changes heard so far",
      find: "copies.set(handle, toCopy(handle, entry, until, ahead))",
      replace: "copies.set(handle, { ...toCopy(handle, entry, until, ahead), currentAt: changesHeard() })",
    },
  ]),
  ...inFile("core/src/strategies/bloom/filler.ts", [
    { name: "a fill ignores held keys", find: "yield* addAll(held, (key) => key)", replace: "" },
    {
      name: "a fill skips a key of each chunk",
      find: "return addAll(chunk,",
      replace: "return addAll(chunk.slice(1),",
    },
  ]),
  ...inFile("core/src/strategies/bloom/index.ts", [
    { name: "a filter that is not ready rejects", find: "return answer !== false", replace: "return answer === true" },
    { name: "a filter that is out of reach rejects", find: "onFailure: () => true", replace: "onFailure: () => false" },
    {
      name: "a mirror is believed under a silent feed",
      find: "trusted() && copy.rejects(id)",
      replace: "copy.rejects(id)",
    },
  ]),
  ...inFile("core/src/strategies/bloom/mirror.ts", [
    {
      name: "a mirror ignores changes",
      find: "if (bitmap !== undefined) Bloom.add(bitmap, Bloom.fingerprint(event.key))",
      replace: "",
    },
    {
      name: "a mirror misses changes during its download",
      find: "changedDuringDownload?.push(event.key)",
      replace: "",
    },
    { name: "a mirror outlasts a clearing", find: "bitmap = undefined\n          outdated", replace: "outdated" },
    {
      name: "a download that a clearing overtook is kept",
      test: "packages/testkit/test/races.test.ts",
      find: " || outdated.isOpen()",
      replace: "",
    },
  ]),
  ...inFile("core/src/strategies/logicalExpiry.ts", [
    {
      name: "absence is served stale",
      find: "cache.isAbsent(value) ? lifetime : { ...lifetime, staleMs: staleFor }",
      replace: "{ ...lifetime, staleMs: staleFor }",
    },
    { name: "an entry is stale for twice as long", find: "staleMs: staleFor }", replace: "staleMs: 2 * staleFor }" },
  ]),
  ...inFile("core/src/strategies/jitter.ts", [
    {
      name: "jitter lengthens a deadline",
      find: "if (deadline) return { ...lifetime, freshMs: freshMs - draw * reach }",
      replace: "",
    },
    {
      name: "jitter reaches too far",
      find: "freshMs + (2 * draw - 1) * reach",
      replace: "freshMs + (4 * draw - 1) * reach",
    },
  ]),
  ...inFile("core/src/strategies/nullSentinel.ts", [
    {
      name: "absence is kept too long",
      find: "{ freshMs: ttl, staleMs: 0 }",
      replace: "{ freshMs: 2 * ttl, staleMs: 0 }",
    },
  ]),
  ...inFile("core/src/strategies/bulkhead.ts", [
    { name: "a bulkhead loses count of those who left", find: "seatedOrQueued--", replace: "" },
    {
      name: "a bulkhead's seat is never given back",
      find: "return Scope.close(left, Exit.void)",
      replace: "return Effect.void",
    },
  ]),
  ...inFile("core/src/strategies/circuitBreaker.ts", [
    {
      name: "the breaker counts successes as failures",
      find: "return CircuitBreaker.success",
      replace: "return CircuitBreaker.failure()",
    },
    { name: "the circuit stays open too long", find: "openDuration: openFor", replace: "openDuration: 10 * openFor" },
  ]),
]
