import { ChangeLog, Protocol, Slot } from "@seawall/core"
import { startRedis } from "@seawall/servers"
import fc from "fast-check"
import { expect, test } from "vitest"
import { decodeReply, encodeOperations } from "../src/internal/store/operations.ts"
import { APPLY } from "../src/internal/lua/protocol.ts"
import { cacheNames, escape, CONTROL_SUFFIX, keyOf, storeNames } from "../src/internal/store/names.ts"
import { shared } from "./support.ts"

const redis = shared(startRedis())
const names = cacheNames(storeNames("diff", 0), "standalone", "c")
const KEYS = ["a", "{\ud800"]
const LOG = "0"
/** Far enough ahead that Redis itself expires nothing, and the test's clock decides. */
const START = 4_000_000_000_000

// The script under test, with two commands replaced: TIME reads the test's clock, and PUBLISH appends to a list.
const script = `
local real = redis
local clock = tonumber(real.call('GET', 'clock'))
for _, key in ipairs(real.call('KEYS', 'diff:*')) do
  local expiresAt = real.call('PEXPIRETIME', key)
  if expiresAt >= 0 and expiresAt <= math.floor(clock / 1000) then real.call('DEL', key) end
end
local redis = { pcall = real.pcall, call = function(name, ...)
  if name == 'TIME' then return { math.floor(clock / 1000000), clock % 1000000 } end
  if name == 'PUBLISH' then return real.call('RPUSH', 'published', (select(2, ...))) end
  return real.call(name, ...)
end }
${APPLY.source}`

const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 4 })
const key = fc.constantFrom(KEYS[0], ...KEYS)
const owner = fc.constantFrom("A", 'B"\n\udc00')
const version = fc.constantFrom("v1", "v1", "v.2%-_", "v3")
const ms = fc.constantFrom(1, 100, 1_000, 3_000, 1e13)
const ttlMs = fc.oneof(ms, fc.constant(Infinity))
const intent = fc.constantFrom("", "1", "w")
const value = fc.record({
  json: fc.constantFrom("1", '"é,\\n😀"', '{"freshUntil":5}'),
  life: fc.constantFrom(100, 5_000, 1e12),
  from: fc.constantFrom(undefined, undefined, { loadedAt: 1, lease: 2, basis: { stamps: [] } }),
})
const holdMs = fc.constantFrom(undefined, undefined, undefined, undefined, 100, 1_000)
const onLog = { key: fc.constant(LOG), epoch: fc.constantFrom("e1", "e2") }
const many = (count) => Array.from({ length: count }, (_, index) => `${index}`.padStart(ChangeLog.DIGEST, "m")).join("")
const digests = fc.constantFrom("aaaaaa", "bbbbbb", "aaaaaacccccc", "aaaaaa", many(3), many(300), ChangeLog.EVERY)
// Most operations under a lease name the grant that is live, or nearly none would be accepted.
const grant = { key, owner, grant: fc.constantFrom("live", "live", "live", "other owner", "older") }
const tagged = (_tag, fields, weight) => ({ weight, arbitrary: fc.record({ _tag: fc.constant(_tag), ...fields }) })

const plan = fc.oneof(
  tagged(
    "Claim",
    {
      key,
      owner,
      version,
      leaseMs: ms,
      seen: fc.constantFrom(undefined, "", "", "stored", '{"format":1,"version":"v1","freshUntil":0'),
      told: optional(fc.constantFrom(-1, 0, 1)),
      wait: fc.constantFrom(true, true, false),
    },
    10,
  ),
  tagged(
    "Commit",
    {
      ...grant,
      version,
      value: optional(value),
      ttlMs: fc.oneof(ttlMs, ttlMs, fc.constant(0)),
      announce: fc.boolean(),
      isChange: fc.constantFrom(undefined, false, true),
      stamp: fc.constantFrom(undefined, undefined, "c-3"),
    },
    6,
  ),
  tagged("Renew", { ...grant, leaseMs: ms }, 1),
  tagged("Release", grant, 1),
  tagged("Invalidate", { key, intent: optional(intent), holdMs }, 2),
  tagged("Intend", { key, intent, ttlMs: ms }, 1),
  tagged("Put", { key, version, value, ttlMs, holdMs }, 1),
  tagged("Expire", { key, holdMs }, 1),
  tagged("Stamp", { key, token: fc.constantFrom("t-1", "T_2"), ttlMs: ms }, 3),
  tagged(
    "Note",
    {
      ...onLog,
      digests,
      intent: optional(fc.constantFrom("1", "w")),
      intentMs: fc.constantFrom(0, 100, 3_000),
      holdMs: fc.constantFrom(0, 0, 100),
    },
    3,
  ),
  tagged(
    "Survey",
    {
      ...onLog,
      digests: fc.constantFrom("aaaaaabbbbbbcccccc", `aaaaaa${many(5)}aaaaaa`),
      since: optional(fc.record({ epoch: onLog.epoch, count: fc.constantFrom(0, 0, 1, 2, 3, 201) })),
    },
    3,
  ),
)

const foreign = fc.constantFrom(
  "",
  "[]",
  "junk",
  "[junk,\n]",
  `[junk,\n${Slot.make("v1", { freshUntil: 1, expiresAt: Slot.NEVER, loadMs: 0 }, "0")}]`,
)
const round = fc.record({
  waitMs: fc.constantFrom(0, 0, 0, 1, 99, 100, 1_000, 2_000),
  damage: fc
    .option(foreign, { nil: undefined, freq: 2 })
    .chain((text) => fc.constantFrom(text, ...Array(7).fill(undefined))),
  // Operations that are alike but for their keys are written out only once.
  plans: fc
    .array(fc.tuple(plan, fc.constantFrom(undefined, undefined, undefined, ...KEYS)), { minLength: 1, maxLength: 5 })
    .map((pairs) => pairs.flatMap(([plan, key]) => (key && plan.key !== LOG ? [plan, { ...plan, key }] : [plan]))),
})

const toOperation = ({ grant, value, ...op }, state, now, lastNumber) => {
  const times = value && { freshUntil: now + 50, expiresAt: now + value.life, loadMs: 1 }
  const slot = value && Slot.make(op.version, times, value.json, value.from)
  if (op._tag === "Claim") {
    const stored = Slot.inspect(Slot.find(state.entry?.text ?? "", op.version) ?? "")?.header
    return {
      ...op,
      seen: op.seen === "stored" ? stored : op.seen,
      told: op.told === undefined ? undefined : lastNumber + op.told,
    }
  }
  if (grant === undefined) return { ...op, slot }
  const { owner = op.owner, number = lastNumber } = state.lease ?? {}
  return {
    ...op,
    slot,
    owner: grant === "other owner" ? `${owner}'` : owner,
    number: grant === "older" ? number - 1 : number,
  }
}

/** What Redis should hold for a state. */
const expectedKeys = ({ entry, lease, intents, handoff }) => ({
  entry: entry && { text: entry.text, expiresAt: entry.expiresAt },
  lease: lease && { ...lease, owner: escape(lease.owner) },
  intents: intents && Object.fromEntries(intents.map(({ id, expiresAt }) => [escape(id), expiresAt])),
  handoff: handoff && { ...handoff, slot: Slot.join([handoff.slot]) },
  controlExpiresAt: Protocol.expiry({ lease, intents, handoff }),
})

const actualKeys = async (key, now) => {
  const read = async (name) => {
    const [text, at] = await Promise.all([redis.admin.get(name), redis.admin.pexpiretime(name)])
    return text === null ? undefined : { text, expiresAt: at < 0 ? Infinity : at }
  }
  const [entry, stored] = await Promise.all([read(names.entry(key)), read(names.entry(key) + CONTROL_SUFFIX)])
  const [line, ...rest] = (stored?.text ?? "{}").split("\n")
  const control = JSON.parse(line)
  const intents = Object.entries(control.intents ?? {}).filter(([, expiresAt]) => expiresAt > now)
  const { owner, leaseUntil, handoffUntil, voided = false, awaited = false, overruled } = control
  return {
    entry,
    lease:
      leaseUntil > now
        ? { owner, number: Number(control.number), expiresAt: leaseUntil, voided, awaited, overruled }
        : undefined,
    intents: intents.length > 0 ? Object.fromEntries(intents) : undefined,
    handoff:
      handoffUntil > now ? { slot: rest.join("\n"), below: Number(control.below), expiresAt: handoffUntil } : undefined,
    controlExpiresAt: stored?.expiresAt ?? -Infinity,
  }
}

/** Runs the rounds on both machines, and adds each kind of outcome that it met to `met`. */
const compare = async (source, rounds, met = new Set()) => {
  const { admin } = redis
  const [sha] = await Promise.all([admin.script("LOAD", source), admin.flushall()])
  const states = new Map([...KEYS, LOG].map((key) => [key, {}]))
  let micros = START * 1_000
  let lastNumber = micros

  for (const { waitMs, damage, plans } of rounds) {
    micros += waitMs * 1_000 + 10
    const now = Math.floor(micros / 1_000)
    if (damage !== undefined) {
      await admin.set(names.entry(KEYS[0]), damage)
      states.set(KEYS[0], { ...states.get(KEYS[0]), entry: { text: damage, expiresAt: Infinity } })
    }
    const operations = []
    const steps = []
    let number = micros
    for (const plan of plans) {
      const before = Protocol.prune(states.get(plan.key), now)
      const operation = toOperation(plan, before, now, lastNumber)
      // A script numbers its grants by its own start, plus one for each that follows another step on the same key.
      const next = operations.some(({ key }) => key === plan.key) ? number + 1 : number
      const step = Protocol.step(before, operation, { now, number: next })
      if (step.reply._tag === "Granted" && before.lease === undefined) lastNumber = number = next
      states.set(plan.key, step.state)
      operations.push(operation)
      steps.push(step)
      if (step.reply.changed?.length > 1) met.add("changes shown")
      met.add(`${operation._tag} ${step.reply._tag}`).add(`${Slot.split(step.state.entry?.text ?? "").length} slots`)
    }

    const [, replies, published, ...stored] = await Promise.all([
      admin.set("clock", micros),
      admin.call("EVALSHA", sha, ...encodeOperations(names, operations, true).args.slice(1)),
      admin.lpop("published", 100),
      ...KEYS.map((key) => actualKeys(key, now)),
    ])
    expect(replies.map((raw) => decodeReply(raw, (error) => error))).toEqual(steps.map(({ reply }) => reply))
    expect(
      (published ?? [])
        .map((message) => message.split(" "))
        .map(([_tag, name]) => ({ _tag, key: keyOf(name, names.base) })),
    ).toEqual(steps.flatMap(({ announcement }) => announcement ?? []))
    expect(stored).toEqual(KEYS.map((key) => expectedKeys(Protocol.prune(states.get(key), now))))
  }
}

const history = fc.array(round, { minLength: 5, maxLength: 25, size: "max" })
/** Enough histories to catch each of the planted faults below. `pnpm mutate` has no use for a shrunk one. */
const settings = { seed: 20_130_402, numRuns: 200, endOnFailure: "SEAWALL_MUTANT" in process.env }

test("the Lua and the pure state machine give the same replies, announcements and state", async () => {
  const met = new Set()
  await fc.assert(
    fc.asyncProperty(history, (rounds) => compare(script, rounds, met)),
    settings,
  )

  const claims = ["Filled", "HandedOff", "Granted", "Busy"].map((reply) => `Claim ${reply}`)
  const verdicts = ["Commit", "Renew", "Release"].flatMap((tag) => [`${tag} Accepted`, `${tag} Refused`])
  expect([...met]).toEqual(
    expect.arrayContaining([...claims, ...verdicts, "2 slots", "Stamp Stamped", "Stamp Refused", "changes shown"]),
  )
})

test("both trim a log, and let its intents overflow, at the same points", async () => {
  const range = fc.tuple(fc.constantFrom(0, 1_000, 3_000, 5_000), fc.constantFrom(1, 1_100, 2_100))
  const all = many(7_100)
  const slice = ([from, length]) => all.slice(from * ChangeLog.DIGEST, (from + length) * ChangeLog.DIGEST)
  const notice = fc.record({
    digests: range.map(slice),
    intent: fc.constantFrom(undefined, undefined, "1", "w"),
    intentMs: fc.constantFrom(0, 100),
    holdMs: fc.constantFrom(0, 0, 0, 100),
  })
  const on = { key: LOG, epoch: "e" }
  const digests = [0, 1, 1_000, 2_099, 3_000, 5_000, 7_099].map((from) => slice([from, 1])).join("")
  const surveys = Array.from({ length: 12 }, (_, count) => ({
    _tag: "Survey",
    ...on,
    digests,
    since: { epoch: "e", count },
  }))
  const round = fc
    .tuple(fc.constantFrom(0, 60), notice)
    .map(([waitMs, notice]) => ({ waitMs, plans: [{ _tag: "Note", ...on, ...notice }, ...surveys] }))
  const property = fc.asyncProperty(fc.array(round, { minLength: 10, maxLength: 10 }), (rounds) =>
    compare(script, rounds),
  )
  await fc.assert(property, { ...settings, numRuns: 8, endOnFailure: true })
})

test.each([
  ["stores under a voided lease", "if not voided then merge", "if true then merge"],
  ["ignores the lease's number", " and control.number == digits(number)", ""],
  ["hands off one number too far", "told < below", "told <= below"],
  ["ignores intents", "(control.intents or isEveryKeyWritten) and true", "nil"],
  ["lets a refused refresh leave the old value", "if voided and isChange and not overruled", "if false"],
  ["keeps a stamp through a refresh", " and not isChange", ""],
  ["forgets an intent that has expired", "if #expired > 0 then append(log, expired) end", ""],
  ["keeps an expired version", " and tonumber(expiresAt) > now", ""],
])("the comparison catches a script that %s", async (_, right, wrong) => {
  expect(script).toContain(right)
  const property = fc.asyncProperty(history, (rounds) => compare(script.replace(right, wrong), rounds))
  const { errorInstance } = await fc.check(property, { ...settings, endOnFailure: true })
  expect(errorInstance?.name).toBe("AssertionError")
})
