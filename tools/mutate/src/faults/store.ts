import { type Fault, inFile } from "../Fault.ts"

/** Faults in the protocol, and in the store that the simulator runs it on. */
export const store: ReadonlyArray<Fault> = [
  ...inFile("core/src/store/Protocol.ts", [
    { name: "a commit ignores its lease's number", find: " && lease.number === number", replace: "" },
    {
      name: "a refresh whose commit is refused leaves the old entry",
      find: "(op.isChange ? commitChange : underLease)",
      replace: "underLease",
    },
    {
      name: "a commit ignores that its lease is void",
      find: "if (lease.voided) return {",
      replace: "if (false) return {",
    },
    {
      name: "a change does not void the lease",
      find: "change(voidLease(state), op, moment.now)",
      replace: "change(state, op, moment.now)",
    },
    {
      name: "a change deletes the lease",
      find: "{ ...state, lease: { ...state.lease, voided: true } }",
      replace: "{ ...state, lease: undefined }",
    },
    {
      name: "a lease is born valid during a write",
      find: "voided: state.intents !== undefined",
      replace: "voided: false",
    },
    {
      name: "a second claim revives a void lease",
      find: "{ ...granted, expiresAt: now + op.leaseMs }",
      replace: "{ ...granted, voided: false, expiresAt: now + op.leaseMs }",
    },
    {
      name: "a renewal revives a void lease",
      find: "{ ...lease, expiresAt: now + op.leaseMs }",
      replace: "{ ...lease, voided: false, expiresAt: now + op.leaseMs }",
    },
    { name: "a lease never expires", find: "lease: live(state.lease)", replace: "lease: state.lease" },
    {
      name: "a void result is handed to those who waited on it",
      find: "lease.voided ? lease.number : lease.number + 1",
      replace: "lease.number + 1",
    },
    {
      name: "any invalidation ends every intent",
      find: "(state.intents ?? []).filter(({ id }) => id !== op.intent)",
      replace: "(state.intents ?? []).slice(0, 0)",
    },
    {
      name: "an intent leaves the entry",
      find: "return { ...state, entry: undefined, intents:",
      replace: 'return { ...state, entry: op._tag === "Intend" ? state.entry : undefined, intents:',
    },
    {
      name: "a change is not announced",
      find: 'reply: accepted,\n        announcement: { _tag: "Changed", key: op.key },',
      replace: "reply: accepted,",
    },
    {
      name: "a set leaves the other version",
      find: "text: Slot.join([op.slot]),",
      replace: 'text: Slot.join([op.slot, ...Slot.split(state.entry?.text ?? "")]),',
    },
    {
      name: "a hand-off of another version is given",
      find: "Slot.inspect(handoff.slot)?.version === op.version",
      replace: "true",
      harmless: "the waiter cannot decode it, and claims again",
    },
    {
      name: "a refresh whose commit is refused only voids the lease",
      find: "state: { ...voidLease(step.state), entry: undefined },",
      replace: "state: voidLease(step.state),",
    },
  ]),
  ...inFile("core/src/store/Slot.ts", [
    {
      name: "a claim finds a slot of any version",
      find: "inspect(slot)?.version === version",
      replace: "inspect(slot) !== undefined",
      harmless: "the reader checks the version again, and passes over the slot",
    },
  ]),
  ...inFile("core/src/store/RecordStore.ts", [
    { name: "a clearing does not void leases", find: "yield* updateAll(cache, Protocol.voidLease)", replace: "" },
    { name: "a clearing leaves the filter", find: "filters.get(cache)?.drop()\n", replace: "\n" },
    { name: "a clearing is not announced", find: 'publish(cache, { _tag: "Cleared" })', replace: "" },
    {
      name: "lease numbers do not rise",
      find: "lastNumber = Math.max(lastNumber + 1, Math.floor(now * 1000), state.handoff?.below ?? 0)",
      replace: "lastNumber = 1",
    },
    {
      name: "a change leaves the wide stamp",
      find: 'event._tag === "Changed" || event._tag === "Cleared") wide',
      replace: 'event._tag === "Cleared") wide',
    },
    {
      name: "a stamp is made while a transaction clears the cache",
      find: 'reply._tag === "Stamped" ? { _tag: "Refused" } : reply',
      replace: "reply",
    },
  ]),
  ...inFile("core/src/store/internal/memoryFilter.ts", [
    { name: "a key is not added to the draft", find: "if (draft) Bloom.add(draft.bitmap, key)", replace: "" },
    {
      name: "a fill finishes another's draft",
      find: "if (draft?.token !== token) return false\n        const",
      replace: "if (draft === undefined) return false\n        const",
    },
  ]),
  ...inFile("core/src/store/internal/stateTable.ts", [
    { name: "two caches share their records", find: "`${cache.length}:${cache}:${key}`", replace: "key" },
  ]),
]
