import { type Fault, inFile } from "../Fault.ts"

/** Faults on the path of a get. */
export const read: ReadonlyArray<Fault> = [
  ...inFile("core/src/internal/read/gate.ts", [
    { name: "a late joiner takes a Filled reply", find: "caller.began < asked &&", replace: "" },
    {
      name: "the gate believes the store while an invalidation is owed",
      find: "!session.distrusts(caller.id) &&",
      replace: "",
      harmless: "no read is sent while its key is owed, and a claim pays first",
    },
    {
      name: "a refresh takes a stored entry",
      find: 'caller.kind === "get" &&\n    caller.began < asked',
      replace: "caller.began < asked",
    },
    {
      name: "an entry is fresh for as long as the store has it",
      find: " && lifetimes.isFresh(offer.entry, caller.key, runtime.now())",
      replace: "",
    },
    {
      name: "a lookup is given a stale entry",
      find: "caller.within === undefined &&",
      replace: "",
      harmless: "inside a lookup, what a miss hook answers by itself is replaced by a load",
    },
    {
      name: "a stale entry is served at any age",
      find: "lifetimes.isServable(offer.entry, caller.key, runtime.now())",
      replace: "true",
    },
    {
      name: "a hand-off goes to a get that was told of no lease",
      find: "? caller.told?.number :",
      replace: "? (caller.told?.number ?? 0) :",
    },
    {
      name: "a refresh takes a hand-off",
      find: 'caller.kind === "get" ? caller.told?.number : undefined',
      replace: "caller.told?.number",
    },
    {
      name: "a load goes to all who wait",
      find: "caller.began < offer.unchanged && ",
      replace: "",
    },
    {
      name: "a refresh takes a load that began before it",
      find: 'caller.kind !== "refresh" && ',
      replace: "",
    },
  ]),
  ...inFile("core/src/internal/read/storeReads.ts", [
    {
      name: "a read is sent while its key is owed",
      find: "if (session.distrusts(reader.id)) return reader.tell(undefined, 0, STORE_DOWN)",
      replace: "",
    },
  ]),
  ...inFile("core/src/internal/read/copyChecks.ts", [
    { name: "a copy is served under any stamp", find: "stamp !== read.copy!.stamp", replace: "stamp === undefined" },
    {
      name: "a copy is served with no stamp",
      find: "stamp !== read.copy!.stamp",
      replace: "(stamp ?? read.copy!.stamp) !== read.copy!.stamp",
    },
    {
      name: "a copy is served when its check fails",
      find: "return unsent.fail(read, STORE_DOWN)",
      replace: "return read.tell(entry, Infinity)",
    },
    { name: "a copy's tags are not checked", find: "if (entry.from === undefined) return", replace: "return" },
  ]),
  ...inFile("core/src/internal/read/get.ts", [
    {
      name: "a lookup peeks at the local tier",
      find: "peek !== undefined && within === undefined",
      replace: "peek !== undefined",
    },
    {
      name: "getMany answers in the order of arrival",
      find: "(values[index] = valueOf(entry))",
      replace: "(values[values.indexOf(undefined as never)] = valueOf(entry))",
    },
  ]),
  ...inFile("core/src/internal/read/insideLookup.ts", [
    {
      name: "a lookup reads through the local tier",
      find: "(attributeToLoad(fiber) === undefined ? hook : next)(key, rest)",
      replace: "hook(key, rest)",
    },
    {
      name: "a lookup is given the fallback's answer",
      find: "attributeToLoad(fiber) === undefined && mayLoad(fiber)",
      replace: "mayLoad(fiber)",
    },
  ]),
  ...inFile("core/src/internal/write/refresh.ts", [
    { name: "refresh does not add its key to the filter", find: "session.admit(id)", replace: "Effect.void" },
    {
      name: "a refresh that stores nothing leaves the old entry",
      find: "!entry.committed || ",
      replace: "",
    },
    {
      name: "a refresh in a transaction stores what it read before the COMMIT",
      find: "enclosed ? invalidate : session.admit(id)",
      replace: "session.admit(id)",
    },
    {
      name: "a refresh succeeds though its key did not reach the filter",
      find: " || unadmitted !== undefined",
      replace: "",
    },
  ]),
  ...inFile("core/src/internal/codec/key/key.ts", [
    {
      name: "every struct key has one text",
      find: "return canonical(essenceOf(key), place, MAX_KEY_BYTES)",
      replace: "return canonical(Object.values(essenceOf(key) as object)[0], place, MAX_KEY_BYTES)",
    },
  ]),
]
