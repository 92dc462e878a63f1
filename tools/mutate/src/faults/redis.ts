import { caughtBy, type Fault } from "../Fault.ts"

const DIFFERENTIAL = "Lua differential"
const SNAPSHOTS = "chaos, snapshots"
const RESTARTS = "packages/redis/test/restarts.test.ts"
const TAKEOVERS = "packages/redis/test/takeovers.test.ts"

const by = (test: string, file: string, ...rows: Parameters<typeof caughtBy>[2]) =>
  caughtBy(test, `redis/src/internal/${file}`, rows)

const lua = [
  by(
    DIFFERENTIAL,
    "lua/protocol.ts",
    [
      "the Lua voids a lease only when it has an intent to record",
      "if rewrite or (control.owner and not control.voided) then",
      "if rewrite then",
    ],
    ["the Lua ends every intent with one write's", "control.intents[intent] = nil", "control.intents = {}"],
    ["the Lua hides a step's lease from the rest of its batch", "(touched[key] or not noControls)", "not noControls"],
  ),
  by(
    "contract",
    "lua/protocol.ts",
    ["the Lua keeps the wide stamp through a change", "if wideStamp then call('DEL', wideStamp) end", ""],
    [
      "the Lua voids only the leases with a hand-off when it clears",
      "(control.owner and not control.voided) or (ARGV[1] and control.handoff)",
      "control.handoff",
    ],
  ),
  by(
    DIFFERENTIAL,
    "lua/valueSteps.ts",
    ["the Lua hands a voided value to those who came during its load", "voided and number or number + 1", "number + 1"],
    [
      "the Lua stamps a key that is being written",
      "if control.intents or isEveryKeyWritten then",
      "if isEveryKeyWritten then",
    ],
  ),
  by("contract", "lua/valueSteps.ts", [
    "the Lua grants a valid lease while every key is being written",
    "(control.intents or isEveryKeyWritten) and true",
    "control.intents and true",
  ]),
  by(DIFFERENTIAL, "lua/control.ts", [
    "the Lua lets an intent expire with its key's lease",
    "do expiresAt = math.max(expiresAt, intentUntil) end",
    "do expiresAt = control.leaseUntil or math.max(expiresAt, intentUntil) end",
  ]),
  by(
    DIFFERENTIAL,
    "lua/changeLog.ts",
    ["the Lua takes a position in a lost log for one in the new", "epoch ~= log.epoch or ", ""],
    ["the Lua trims a log and still answers for what it forgot", " or count < log.floor", ""],
  ),
  by(
    "contract",
    "lua/filter.ts",
    ["the Lua adds a key to the filter and not to its draft", "ipairs({ filter, draft })", "ipairs({ filter })"],
    ["the Lua lets any builder finish a draft", "draft and draft.token == redis.sha1hex(token) and draft", "draft"],
  ),
]

/**
 * A chaos run always has processes that remember all, and each makes the lost changes again. So it cannot show a fault in a
 * drop, or in who may vouch.
 */
const recovery = [
  by(SNAPSHOTS, "recovery/recover.ts", [
    "a snapshot is believed after a restart",
    "if (sealed && memory?.contradicts(record.name, reading) !== true) return undefined",
    "return undefined",
  ]),
  by(`${RESTARTS} > a drop voids leases`, "recovery/recover.ts", [
    "a drop leaves the leases",
    'task: { ...claimed, stage: "leases" }',
    'task: { ...claimed, stage: "entries" }',
  ]),
  by(SNAPSHOTS, "recovery/memory.ts", [
    "a repair goes back only to the last heartbeat, survived or not",
    " && pulse <= remnant[1]",
    "",
  ]),
  by(`${TAKEOVERS} > cut off while the old primary went on`, "recovery/memory.ts", [
    "a process vouches for a server that went on without it",
    "heardAll && wasThere && ",
    "heardAll && ",
  ]),
  by(SNAPSHOTS, "recovery/journal.ts", [
    "a repair leaves out the latest changes",
    "[...this.ended, this.open].flatMap",
    "this.ended.slice(0, -1).flatMap",
  ]),
  by(SNAPSHOTS, "recovery/repairs.ts", [
    "a repair marks the lost changes' entries stale, and keeps them",
    '_tag: "Invalidate", key',
    '_tag: "Expire", key',
  ]),
  by(`${TAKEOVERS} > the vouching process never heard`, "recovery/attendant.ts", [
    "a process leaves its lost changes to the one that vouched",
    "await at.repairs.replay(earlier.journal.since(since))",
    "",
  ]),
  by(`${RESTARTS} > nothing is read meanwhile`, "client/router.ts", [
    "a server is read while its loss is being made good",
    "call.changes ? primary.forChanges : primary.connection",
    "primary.forChanges",
  ]),
  by("packages/redis/test/sentinel.test.ts > in a planned failover", "client/sentinel.ts", [
    "a process follows the Sentinels while others still use the old primary",
    "formatAddress(followed.address) !== formatAddress(old.address)",
    "false",
  ]),
  by("chaos, late sets", "store/changes.ts", [
    "a late set is stored",
    "return encodeOperations(names, operations, router.spans.script, deadline)",
    "return encodeOperations(names, operations)",
  ]),
  by(SNAPSHOTS, "store/feed.ts", [
    "a process remembers only the changes that it made itself",
    'if (_tag === "Changed") recovery.noteChanged(heardOn, name)\n      else ',
    "",
  ]),
  by("packages/redis/test/stalls.test.ts > a process that was frozen", "store/feed.ts", [
    "a thawed process takes its dead connections for an outage",
    "connection !== undefined || failingFrom > wokeAt",
    "true",
  ]),
]

/** Faults in the Redis store. */
export const redis: ReadonlyArray<Fault> = [...lua, ...recovery].flat()
