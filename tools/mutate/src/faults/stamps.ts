import { type Fault, inFile } from "../Fault.ts"

/** Faults in the stamps of tags and dependencies: in taking, checking and deleting them. */
export const stamps: ReadonlyArray<Fault> = [
  ...inFile("core/src/internal/read/gate.ts", [
    {
      name: "a late joiner takes a load with its stamps unchecked",
      find: "offer.unchanged && trustsStamps(caller, offer)",
      replace: "offer.unchanged",
    },
    {
      name: "a hand-off's stamps are not checked",
      find: "(trustsStamps(caller, offer) && isTagged(caller, offer))",
      replace: "true",
    },
    {
      name: "a stale entry's stamps are not checked",
      find: "believesStore(caller, offer, offer.asked) &&\n          lifetimes.isServable",
      replace: "believesStore(caller, { ...offer, checked: Infinity }, offer.asked) &&\n          lifetimes.isServable",
    },
    {
      name: "an early caller needs its load's stamps",
      find: "if (caller.began < offer.began) return true",
      replace: "if (caller.began < offer.began && offer.checked > 0) return true",
    },
    {
      name: "an early caller needs a hand-off's stamps",
      find: "told < (offer.entry.from?.lease ?? 0) || ",
      replace: "",
    },
    { name: "a value does not inherit stamps", find: "dependencies.inherit(within, offer.entry)", replace: "" },
  ]),
  ...inFile("core/src/internal/load/machine/claiming.ts", [
    {
      name: "a Filled reply's stamps are not checked",
      find: "found?.from === undefined ?",
      replace: 'found?.from === undefined || reply._tag === "Filled" ?',
    },
  ]),
  ...inFile("core/src/internal/read/storeReads.ts", [
    {
      name: "a hit's stamps are not checked",
      find: "if (entry.from !== undefined) return",
      replace: "if (entry?.from?.basis.unproven === true) return",
    },
  ]),
  ...inFile("core/src/internal/tags/look.ts", [
    { name: "any stamp will do", find: "found !== tokens[index]", replace: "found === undefined" },
    {
      name: "only the last namespace's stamps count",
      find: "for (const { cache, keys, tokens } of stamps)",
      replace: "for (const { cache, keys, tokens } of stamps.slice(-1))",
    },
    {
      name: "one stamp that holds is enough",
      find: "if (found !== tokens[index]) return",
      replace: "if (found === tokens[index]) break\n        if (index === tokens.length - 1) return",
    },
    {
      name: "a stamp that the entry did not list before is taken to hold",
      find: "if (place === undefined) return undefined",
      replace: "if (place === undefined) continue",
    },
    {
      name: "a copy is watched from when its check ends",
      find: "take(tokens, isUnanswered)",
      replace: "take(tokens, isUnanswered)\n      this.since = heardNow()",
    },
  ]),
  ...inFile("core/src/store/Slot.ts", [
    {
      name: "a hit is checked against the stamps that its key listed before",
      find: "written === known?.text",
      replace: "known !== undefined",
    },
  ]),
  ...inFile("core/src/internal/tags/verify.ts", [
    {
      name: "a stored value's copy watches no stamps",
      find: "retained ? withIsCurrent(entry, namespaces, stamps, look!.since) : entry",
      replace: "entry",
    },
    {
      name: "an unproven hand-off passes for a value with no stamps",
      find: '    if (unproven) return done(entry, 0, "unreadable")\n',
      replace: "",
    },
  ]),
  ...inFile("core/src/internal/tags/dependencies.ts", [
    {
      name: "a nested get reads before it stamps",
      find: "      session.stamps.take(ids, within.stampMs, (tokens) => {\n        within.ground().rely(namespaces.tags, { cache: name, keys: ids, tokens, editions: [edition] })\n        read()\n      })",
      replace:
        "      read()\n      within.ground().unanswered.add(ids)\n      session.stamps.take(ids, within.stampMs, (tokens) => {\n        within.ground().unanswered.delete(ids)\n        within.ground().rely(namespaces.tags, { cache: name, keys: ids, tokens, editions: [edition] })\n      })",
    },
    {
      name: "a value made from an unproven one is stored",
      find: "grounds.proven &&= basis.unproven !== true",
      replace: "",
    },
    { name: "an inner entry's deadline is not inherited", find: "grounds.bound(boundOf(entry))", replace: "" },
    {
      name: "a nested getMany rests on its first key alone",
      find: "session.stamps.take(ids, ",
      replace: "session.stamps.take(ids.slice(0, 1), ",
    },
    { name: "a lifetime bound is inherited through one level only", find: "      grounds.bound(basis)\n", replace: "" },
  ]),
  ...inFile("core/src/internal/lookup/runningLoad.ts", [
    {
      name: "what a batch read counts for its first key alone",
      find: "for (const load of loads) if (!load.stopped) load",
      replace: "for (const load of [first]) if (!load.stopped) load",
    },
  ]),
  ...inFile("core/src/internal/load/results.ts", [
    {
      name: "a loaded value's copy watches no stamps",
      find: "if (retained && proof?.names !== undefined) entry",
      replace: "if (false) entry",
    },
  ]),
  ...inFile("core/src/internal/tags/heard.ts", [
    {
      name: "a copy ignores a clearing of what it rests on",
      find: 'if (event._tag === "Cleared") this.allAt = lastChangeAt = ++heardSoFar',
      replace: "",
    },
    { name: "a copy watches its first stamp alone", find: "keys.some((hash)", replace: "keys.slice(0, 1).some((hash)" },
    {
      name: "a copy outlasts the memory of its tag's change",
      find: " || this.floor > since",
      replace: "",
    },
    {
      name: "a copy is checked only against the latest generation of heard changes",
      find: "(this.recent.get(hash) ?? this.older.get(hash) ?? 0) > since",
      replace: "(this.recent.get(hash) ?? 0) > since",
    },
  ]),
  ...inFile("core/src/internal/tags/stampLanes.ts", [
    {
      name: "a stamp is believed while its invalidation is owed",
      find: " && !isOwed(index)",
      replace: "",
    },
    {
      name: "a stamp that was read while its invalidation was owed is believed once the debt is paid",
      find: "owed?.[index] || backlog.owes(keys[index]!)",
      replace: "backlog.owes(keys[index]!)",
    },
  ]),
  ...inFile("core/src/internal/write/set.ts", [
    {
      name: "a value is set without its dependencies",
      find: "derived ? invalidate : store",
      replace: "store",
      test: "packages/core/test/lostDependencies.test.ts > set on a cache with",
    },
    {
      name: "a value that is set bears no stamps",
      find: "grounds.tags = new Set(tags)",
      replace:
        "return put(key, codec.withProvenance(packed, { loadedAt: 0, lease: 0, basis: { stamps: [], tagged: true } }), unsent)",
      harmless: "the reader finds that it lacks the tags of the function, and loads it again",
    },
  ]),
  ...inFile("core/src/store/Protocol.ts", [
    {
      name: "a stamp is made under an intent",
      find: "if (state.intents !== undefined) return { state, reply: refused }",
      replace: "",
    },
    {
      name: "an invalidation keeps the stamp",
      find: "return { ...state, entry: undefined, intents:",
      replace:
        'return { ...state, entry: op._tag === "Invalidate" && state.entry && Slot.stampOf(state.entry.text) ? { ...state.entry, text: Slot.join([], Slot.stampOf(state.entry.text)) } : undefined, intents:',
    },
    {
      name: "a set keeps the stamp",
      find: "Slot.join([op.slot]), expiresAt",
      replace: 'Slot.join([op.slot], Slot.stampOf(state.entry?.text ?? "")), expiresAt',
    },
    {
      name: "an expiry keeps the stamp",
      find: "text: Slot.join(slots) }",
      replace: "text: Slot.join(slots, Slot.stampOf(state.entry.text)) }",
    },
    {
      name: "a refresh keeps the other version",
      find: "!op.isChange && version",
      replace: "version",
    },
    {
      name: "a refresh keeps the stamp",
      find: "entry === undefined || op.isChange ?",
      replace: "entry === undefined ?",
    },
    { name: "a plain commit deletes the stamp", find: "entry === undefined || op.isChange ?", replace: "true ?" },
  ]),
  ...inFile("core/src/internal/lookup/currentLoad.ts", [
    { name: "a get behind a Promise is no dependency", find: "load = ambient.get()", replace: "load = undefined" },
  ]),
  ...inFile("core/src/internal/tags/grounds.ts", [
    {
      name: "what was read through another Layer is forgotten",
      find: "    this.takeAll(store, this.stamps.get(other)!)\n",
      replace: "",
    },
    {
      name: "a key that is read twice counts with its later stamp",
      find: "tokens.has(key) && tokens.get(key) !== token ? undefined : token",
      replace: "token",
    },
    {
      name: "a shelved value is current although a value that it was made from is not",
      find: "for (const other of [...each.shared, ...each.sources]) all.add(other)",
      replace: "for (const other of each.shared) all.add(other)",
    },
  ]),
]
