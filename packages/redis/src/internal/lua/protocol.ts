/**
 * `Protocol.step` in Lua. A key's state is two Redis keys: its entry and its guard.
 *
 * @module
 */
import { Protocol } from "@seawall/core"
import { type Script, script } from "../client/script.ts"
import { COMMON } from "./common.ts"
import { GUARDS } from "./coordination.ts"
import { SLOTS } from "./slots.ts"

/**
 * KEYS are every operation's entry, then every operation's guard. ARGV is the feed, the operations as JSON, and the
 * texts that those refer to by position. In an operation, false stands for "none" and, as a ttl, for "never".
 */
export const APPLY: Script = script(String.raw`${GUARDS}${SLOTS}
local REFUSED, ACCEPTED = 0, 1
local operations = cjson.decode(ARGV[3])
local count = #operations

-- One look at all the keys spares a cold fill most of its reads.
local noEntries = count > 1 and call('EXISTS', unpack(KEYS, 1, count)) == 0
local noGuards = count > 1 and operations[1][1] == 'Claim' and call('EXISTS', unpack(KEYS, count + 1)) == 0
local touched = {}
local function entryOf(key) return (touched[key] or not noEntries) and get(key) end

local steps = {}
local lastNumber = micros

function steps.Claim(key, guardKey, guard, owner, leaseMs, version, seen, told, wait)
  local entry = entryOf(key)
  entry = entry and narrow(entry, version)
  seen = seen and ARGV[seen]
  if entry and (not seen or string.sub(entry, 2, math.min(#seen + 1, #entry - 1)) ~= seen) then
    return { 'Filled', entry }
  end
  local below = guard.below and tonumber(guard.below) or 0
  if guard.handoff and told and told < below and string.match(guard.handoff, HEADER, 2) == version then
    return { 'HandedOff', guard.handoff, below }
  end
  if guard.owner and guard.owner ~= owner then
    if wait and not guard.awaited then
      guard.awaited = true
      evenIfFull(guardKey)
      writeGuard(guardKey, guard)
    end
    return { 'Busy', tonumber(guard.number), guard.leaseUntil - now }
  end
  local number = guard.number and tonumber(guard.number)
  if not number then
    -- Numbers rise within one script too, and stay above a hand-off's even if the clock has been set back.
    if touched[key] then lastNumber = lastNumber + 1 end
    number = math.max(lastNumber, below)
    guard.owner, guard.number, guard.voided = owner, digits(number), guard.intents and true
  end
  guard.leaseUntil = now + leaseMs
  writeGuard(guardKey, guard)
  return number
end

local function holds(guardKey, guard, owner, number)
  evenIfFull(guardKey)
  return guard.owner == owner and guard.number == digits(number)
end

function steps.Renew(key, guardKey, guard, owner, number, leaseMs)
  if not holds(guardKey, guard, owner, number) then return REFUSED end
  guard.leaseUntil = now + leaseMs
  writeGuard(guardKey, guard)
  return ACCEPTED
end

function steps.Release(key, guardKey, guard, owner, number)
  if not holds(guardKey, guard, owner, number) then return REFUSED end
  local awaited = guard.awaited
  dropLease(guard)
  writeGuard(guardKey, guard)
  if awaited then announce('Released', key) end
  return ACCEPTED
end

function steps.Commit(key, guardKey, guard, owner, number, version, entry, ttl, changed)
  if not holds(guardKey, guard, owner, number) then return REFUSED end
  local awaited, voided = guard.awaited, guard.voided
  entry = entry and ARGV[entry]
  if awaited and entry then
    guard.handoff, guard.handoffUntil = entry, now + ${Protocol.HANDOFF_MS}
    guard.below = digits(voided and number or number + 1)
  end
  dropLease(guard)
  writeGuard(guardKey, guard)
  if not voided then merge(key, entryOf(key), version, entry, ttl) end
  if changed and not voided then announce('Changed', key) elseif awaited then announce('Released', key) end
  return voided and REFUSED or ACCEPTED
end

-- The lease is voided but left held: deleting it would let a second loader start beside the first.
local function change(key, guardKey, guard, intentsChanged)
  if intentsChanged or (guard.owner and not guard.voided) then
    guard.voided = guard.owner and true
    writeGuard(guardKey, guard)
  end
  announce('Changed', key)
  return ACCEPTED
end

function steps.Invalidate(key, guardKey, guard, intent)
  call('UNLINK', key)
  local ended = intent and guard.intents and guard.intents[intent]
  if ended then
    guard.intents[intent] = nil
    if not next(guard.intents) then guard.intents = nil end
  end
  return change(key, guardKey, guard, ended)
end

function steps.Intend(key, guardKey, guard, intent, ttl)
  call('UNLINK', key)
  guard.intents = guard.intents or {}
  guard.intents[intent] = now + ttl
  return change(key, guardKey, guard, true)
end

function steps.Put(key, guardKey, guard, entry, ttl)
  writeEntry(key, ARGV[entry], ttl and now + ttl)
  return change(key, guardKey, guard)
end

function steps.Expire(key, guardKey, guard)
  evenIfFull(key)
  local slots = split(entryOf(key))
  for index, slot in ipairs(slots) do slots[index] = string.gsub(slot, '"freshUntil":%d+', '"freshUntil":0', 1) end
  if #slots > 0 then call('SET', key, '[' .. table.concat(slots, ',\n') .. ']', 'KEEPTTL') else call('DEL', key) end
  return change(key, guardKey, guard)
end

local function run(operation, key, guardKey)
  local guard = (touched[key] or not noGuards) and readGuard(guardKey) or newGuard()
  return steps[operation[1]](key, guardKey, guard, unpack(operation, 2))
end

local replies = {}
for index, operation in ipairs(operations) do
  local key = KEYS[index]
  local ran, reply = pcall(run, operation, key, KEYS[count + index])
  replies[index] = ran and reply or { 'Failed', type(reply) == 'table' and reply.err or reply }
  touched[key] = true
  if budget <= 0 then break end
end
return replies
`)

/** Voids the lease of each guard in KEYS, and gives one reply for each that it got to. */
export const VOID_LEASES: Script = script(`${GUARDS}
local replies = {}
for index, key in ipairs(KEYS) do
  local guard = readGuard(key)
  if guard.owner and not guard.voided then
    guard.voided = true
    evenIfFull(key)
    writeGuard(key, guard)
  end
  replies[index] = 1
  if budget <= 0 then break end
end
return replies
`)

/** ARGV is the feed and a cache's base. */
export const ANNOUNCE_CLEARED: Script = script(`${COMMON}
announce('Cleared', ARGV[3])
`)

/** `MGET` of KEYS if their values come to at most ARGV[1] bytes. Otherwise the size of each. */
export const READ_IF_SMALL: Script = script(`
local sizes, total = {}, 0
for index, key in ipairs(KEYS) do
  local size = redis.pcall('STRLEN', key)
  sizes[index] = type(size) == 'number' and size or 0
  total = total + sizes[index]
end
if total > tonumber(ARGV[1]) then return sizes end
return redis.call('MGET', unpack(KEYS))
`)
