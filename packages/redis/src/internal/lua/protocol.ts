/**
 * `Protocol.step` in Lua. A key's state is two Redis keys: its entry and its control record.
 *
 * @module
 */
import { Protocol } from "@seawall/core"
import { type Script, script } from "../client/script.ts"
import { CHANGE_LOG } from "./changeLog.ts"
import { COMMON } from "./common.ts"
import { CONTROL } from "./control.ts"
import { ADD_KEYS } from "./filter.ts"
import { SLOTS, STAMP } from "./slots.ts"

/**
 * KEYS are every operation's entry or log, every operation's control record, maybe the cache's wide stamp, and then maybe
 * the filter's keys. ARGV is the feed, the operations as JSON, a deadline or "", the texts that the operations refer to by
 * position, and for the filter what `ADD` takes. In an operation, false stands for "none" and, as a ttl, for "never". Past
 * the deadline nothing runs, and the reply is the time.
 */
export const APPLY: Script = script(String.raw`${CONTROL}${SLOTS}
if ARGV[4] ~= '' and now >= tonumber(ARGV[4]) then return now end
local REFUSED, ACCEPTED = 0, 1
local operations = cjson.decode(ARGV[3])
local count = #operations

-- One look at all the keys spares a cold fill most of its reads.
local noEntries = count > 1 and call('EXISTS', unpack(KEYS, 1, count)) == 0
local noControls = count > 1 and operations[1][1] == 'Claim' and call('EXISTS', unpack(KEYS, count + 1, 2 * count)) == 0
local touched = {}
local function entryOf(key) return (touched[key] or not noEntries) and get(key) end

local wideStamp = KEYS[2 * count + 1]
local function announceChange(key)
  if wideStamp then call('DEL', wideStamp) end
  wideStamp = nil
  announce('Changed', key)
end

local steps = {}
local lastNumber = micros

function steps.Claim(key, controlKey, control, owner, leaseMs, version, seen, told, wait)
  local entry = entryOf(key)
  entry = entry and narrow(entry, version)
  seen = seen and ARGV[seen]
  if entry and (not seen or string.sub(entry, 2, math.min(#seen + 1, #entry - 1)) ~= seen) then
    return { 'Filled', entry }
  end
  local below = control.below and tonumber(control.below) or 0
  if control.handoff and told and told < below and inspect(control.handoff, 2) == version then
    return { 'HandedOff', control.handoff, below }
  end
  if control.owner and control.owner ~= owner then
    if wait and not control.awaited then
      control.awaited = true
      evenIfFull(controlKey)
      writeControl(controlKey, control)
    end
    return { 'Busy', tonumber(control.number), control.leaseUntil - now }
  end
  local number = control.number and tonumber(control.number)
  if not number then
    -- Numbers rise within one script too, and stay above a hand-off's even if the clock has been set back.
    if touched[key] then lastNumber = lastNumber + 1 end
    number = math.max(lastNumber, below)
    control.owner, control.number, control.voided = owner, digits(number), control.intents and true
  end
  control.leaseUntil = now + leaseMs
  writeControl(controlKey, control)
  return control.voided and -number or number
end

local function holds(controlKey, control, owner, number)
  evenIfFull(controlKey)
  return control.owner == owner and control.number == digits(number)
end

function steps.Renew(key, controlKey, control, owner, number, leaseMs)
  if not holds(controlKey, control, owner, number) then return REFUSED end
  control.leaseUntil = now + leaseMs
  writeControl(controlKey, control)
  return ACCEPTED
end

function steps.Release(key, controlKey, control, owner, number)
  if not holds(controlKey, control, owner, number) then return REFUSED end
  local awaited = control.awaited
  dropLease(control)
  writeControl(controlKey, control)
  if awaited then announce('Released', key) end
  return ACCEPTED
end

function steps.Commit(key, controlKey, control, owner, number, version, entry, ttl, changed, isChange, stamp)
  if not holds(controlKey, control, owner, number) then return REFUSED end
  local awaited, voided = control.awaited, control.voided
  entry = entry and ARGV[entry]
  if awaited and entry then
    control.handoff, control.handoffUntil = entry, now + ${Protocol.HANDOFF_MS}
    control.below = digits(voided and number or number + 1)
  end
  dropLease(control)
  writeControl(controlKey, control)
  if not voided then merge(key, entryOf(key), version, entry, ttl, isChange, stamp) end
  if changed and not voided then announceChange(key) elseif awaited then announce('Released', key) end
  return voided and REFUSED or ACCEPTED
end

-- The lease is voided but left held: deleting it would let a second loader start beside the first.
local function change(key, controlKey, control, holdMs, intentsChanged)
  if holdMs > 0 then
    control.intents = control.intents or {}
    control.intents.${Protocol.HOLD} = math.max(control.intents.${Protocol.HOLD} or 0, now + holdMs)
    intentsChanged = true
  end
  if intentsChanged or (control.owner and not control.voided) then
    control.voided = control.owner and true
    writeControl(controlKey, control)
  end
  announceChange(key)
  return ACCEPTED
end

function steps.Invalidate(key, controlKey, control, holdMs, intent)
  call('UNLINK', key)
  local ended = intent and control.intents and control.intents[intent]
  if ended then
    control.intents[intent] = nil
    if not next(control.intents) then control.intents = nil end
  end
  return change(key, controlKey, control, holdMs, ended)
end

function steps.Intend(key, controlKey, control, holdMs, intent, ttl)
  call('UNLINK', key)
  control.intents = control.intents or {}
  control.intents[intent] = now + ttl
  return change(key, controlKey, control, holdMs, true)
end

function steps.Put(key, controlKey, control, holdMs, entry, ttl)
  writeEntry(key, ARGV[entry], ttl and now + ttl)
  return change(key, controlKey, control, holdMs)
end

function steps.Expire(key, controlKey, control, holdMs)
  evenIfFull(key)
  local slots = split(entryOf(key))
  for index, slot in ipairs(slots) do slots[index] = string.gsub(slot, '"freshUntil":%d+', '"freshUntil":0', 1) end
  if #slots > 0 then call('SET', key, join(slots), 'KEEPTTL') else call('DEL', key) end
  return change(key, controlKey, control, holdMs)
end

function steps.Stamp(key, controlKey, control, token, ttl)
  if control.intents then return REFUSED end
  local known = string.match(unlessForeign('GETRANGE', key, 0, 63) or '', STAMP)
  if known then
    call('PEXPIREAT', key, digits(now + ttl), 'GT')
  else
    local old = entryOf(key)
    local kept = old and call('PEXPIRETIME', key) or 0
    writeEntry(key, join(split(old), token), kept >= 0 and math.max(now + ttl, kept))
  end
  return { 'Stamped', known or token }
end

-- A script makes its functions anew on each call, so these are made only where they are needed.
local function addLogSteps()
  ${CHANGE_LOG}
  function steps.Note(key, controlKey, control, ...)
    note(key, ...)
    return ACCEPTED
  end
  function steps.Survey(key, controlKey, control, ...) return survey(key, ...) end
end

local function run(operation, key, controlKey)
  local control = (touched[key] or not noControls) and readControl(controlKey) or newControl()
  if not steps[operation[1]] then addLogSteps() end
  return steps[operation[1]](key, controlKey, control, unpack(operation, 2))
end

local function failure(thrown) return { 'Failed', type(thrown) == 'table' and thrown.err or thrown } end

local replies = {}
for index, operation in ipairs(operations) do
  local key = KEYS[index]
  local ran, reply = pcall(run, operation, key, KEYS[count + index])
  replies[index] = ran and reply or failure(reply)
  touched[key] = true
  if budget <= 0 then break end
end

-- It comes last, as it would let a Put of the same batch past the limit of a full Redis.
if KEYS[2 * count + 2] then
  ${ADD_KEYS}
  local added, thrown = pcall(addKeys, KEYS[#KEYS - 2], KEYS[#KEYS - 1], KEYS[#KEYS], ARGV[#ARGV - 1], ARGV[#ARGV])
  if not added then
    for index in ipairs(replies) do replies[index] = failure(thrown) end
  end
end
return replies
`)

/**
 * Voids the lease of each control record in KEYS, and gives one reply for each that it got to. With ARGV[1], it removes
 * their hand-offs too.
 */
export const VOID_LEASES: Script = script(`${CONTROL}
local replies = {}
for index, key in ipairs(KEYS) do
  local isOurs, control = pcall(readControl, key)
  if isOurs and ((control.owner and not control.voided) or (ARGV[1] and control.handoff)) then
    control.voided = control.owner and true
    if ARGV[1] then control.handoff, control.below, control.handoffUntil = nil end
    evenIfFull(key)
    writeControl(key, control)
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

/** The token of each stamp that the entries in KEYS have. */
export const READ_STAMPS: Script = script(`
local tokens = {}
for index, key in ipairs(KEYS) do
  local start = redis.pcall('GETRANGE', key, 0, 63)
  tokens[index] = type(start) == 'string' and string.match(start, '${STAMP}') or false
end
return tokens
`)

/**
 * KEYS: a cache's wide stamp, and keys in other hash slots. ARGV: a token and a ttl, or nothing. Gives its token. A
 * server that refuses these keys together also keeps a change from deleting the stamp, which then proves nothing.
 */
export const WIDE_STAMP: Script = script(`${COMMON}
local known = string.match(unlessForeign('GET', KEYS[1]) or '', '${STAMP}')
if not ARGV[1] then return known end
local expiresAt = string.format('%d', now + ARGV[2])
if known then call('PEXPIREAT', KEYS[1], expiresAt, 'GT') else call('SET', KEYS[1], '[{"stamp":"' .. ARGV[1] .. '"}]', 'PXAT', expiresAt) end
return known or ARGV[1]
`)
