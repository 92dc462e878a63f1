import { type Fault, inFile } from "../Fault.ts"

/** Faults in the tags' change logs, and in the proof that is drawn from them. */
export const logs: ReadonlyArray<Fault> = [
  ...inFile("core/src/store/ChangeLog.ts", [
    {
      name: "a log's epoch is ignored",
      find: "epoch !== log.epoch || count > log.count",
      replace: "count > log.count",
    },
    { name: "a log answers past its reach", find: " || count < log.floor", replace: "" },
    { name: "an expired intent on a tag is no change", find: "append(rest, [...expired])", replace: "rest" },
    { name: "a log forgets a change", find: "const changed = append(rest, digests)", replace: "const changed = rest" },
    {
      name: "a log hides its live intents",
      find: "log.intents.includes(intentsOn(digest))",
      replace: "false",
      harmless: "the tag's own intent refuses the stamp, or deletes it when it arrives",
    },
    { name: "a tag is not held in its log", find: "if (holdMs === 0) return changed", replace: "return changed" },
    {
      name: "a full log hides that it has forgotten a change",
      find: "count, floor, changes: above(changes, floor) }",
      replace: "count, changes: above(changes, floor) }",
    },
    {
      name: "a full log drops an intent",
      find: "return intend(log, EVERY, OVERFLOW, expiresAt)",
      replace: "return log",
    },
    {
      name: "a trimmed log hides that it has forgotten a change",
      find: "? { ...log, floor, changes",
      replace: "? { ...log, changes",
    },
  ]),
  ...inFile("core/src/internal/tags/tagLogs.ts", [
    {
      name: "positions outlast a lost connection",
      find: 'if (event._tag === "Disconnected") positions = { losses: positions.losses + 1, logs: [] }',
      replace: "",
    },
    { name: "a log that cannot tell counts as unchanged", find: "changed !== ChangeLog.EVERY && ", replace: "" },
    { name: "only one of a value's logs counts", find: "answers.every(isSpared)", replace: "answers.some(isSpared)" },
    {
      name: "a log that does not answer counts as unchanged",
      find: "answer ?? ChangeLog.EVERY",
      replace: 'answer ?? ""',
    },
    {
      name: "a tag's change succeeds though its log was not told",
      find: "some.map((at) => errorIn(replies[at])).find(isStoreError)",
      replace: "undefined",
    },
    {
      name: "questions about different positions of one log are asked as one",
      find: "`${log} ${since?.epoch} ${since?.count}`",
      replace: "`${log} ${since?.epoch}`",
    },
  ]),
  ...inFile("core/src/internal/session/changes.ts", [
    {
      name: "a stamp is deleted before its log is told",
      find: "        prelude(change, (preludeError, both) => {",
      replace:
        '        (prelude.name === "note"\n          ? (_: Change, __: unknown) => lanes.changes(() => change, (reply) => prelude(change, (error) => ((errors[index] = errorIn(reply) ?? error), end())))\n          : prelude)(change, (preludeError, both) => {',
    },
  ]),
  ...inFile("core/src/internal/session/session.ts", [
    {
      name: "a clearing of the tags does not tell the logs",
      find: "Effect.andThen(logs.noteAll, namespace.clear)",
      replace: "namespace.clear",
    },
  ]),
  ...inFile("core/src/internal/tags/prove.ts", [
    {
      name: "a log is asked before the stamp is taken",
      find: "const [tokens, isUnanswered] = yield* ask(TAGS, keys, ttlMs)",
      replace:
        "const early = since && (yield* changeSince(keys, since, began))\n    since = undefined\n    const [tokens, isUnanswered] = yield* ask(TAGS, keys, ttlMs)\n    if (early) return early",
    },
    {
      name: "a position is taken after the lookup",
      find: "stampTags(tags, positions, ttlMs",
      replace: "stampTags(tags, positions && logs.positions(), ttlMs",
    },
    {
      name: "an inner key that changed during the load is stamped anew",
      find: "keys.findIndex((key, index) => tokens[index] !== taken.tokens.get(key))",
      replace: "tokens.indexOf(undefined)",
    },
    {
      name: "a copy is kept of a value whose grounds are not all known",
      test: "packages/testkit/test/cutOff.test.ts",
      find: "if (!grounds.proven) return unproven(undefined,",
      replace: "if (!grounds.proven) return unproven([],",
    },
    {
      name: "a proof counts from when it ends",
      find: "basis, checked, names: stamps",
      replace: "basis, checked: mark(), names: stamps",
    },
    {
      name: "an unproven value goes to late joiners",
      find: "return { basis, checked: 0,",
      replace: "return { basis, checked: Infinity,",
    },
    {
      name: "a loaded copy is watched from when its proof ends",
      find: "names: stamps, heardAt: since }",
      replace: "names: stamps, heardAt: heardNow() }",
    },
    {
      name: "a wide stamp excuses a key that changed during the load",
      find: "const gone = keys.findIndex(",
      replace: "const gone = wide !== undefined ? -1 : keys.findIndex(",
    },
  ]),
]
