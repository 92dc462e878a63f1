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
import { STAMP } from "./slots.ts"
import { VALUE_STEPS } from "./valueSteps.ts"

/**
 * KEYS are every operation's entry or log, every operation's control record, maybe the cache's wide stamp and the control
 * record of `EVERY_KEY`, and then maybe the filter's keys. ARGV is the feed, the operations as JSON, a deadline or "", the operations' texts in order, and for the
 * filter what `ADD` takes. An operation is its name, whether it has a text, and its fields, or false if all that is as in the one before.
 * Among the fields, false stands for "none" and, as a ttl, for "never". Past the deadline nothing runs, and the reply is the time.
 */
export const APPLY: Script = script(String.raw`${CONTROL}
if ARGV[4] ~= '' and now >= tonumber(ARGV[4]) then return now end
local REFUSED, ACCEPTED = 0, 1
local operations = cjson.decode(ARGV[3])
local count = #operations

-- One look at all the keys spares a cold fill most of its reads.
local noEntries = count > 1 and call('EXISTS', unpack(KEYS, 1, count)) == 0
local noControls = count > 1 and operations[1][1] == 'Claim' and call('EXISTS', unpack(KEYS, count + 1, 2 * count)) == 0
local touched = {}
local function entryOf(key) return (touched[key] or not noEntries) and get(key) end

local wideStamp, everyKeyControl = KEYS[2 * count + 1], KEYS[2 * count + 2]
local function announceChange(key)
  if wideStamp then call('DEL', wideStamp) end
  wideStamp = nil
  announce('Changed', key)
end

local steps = {}

-- The lease is voided but left held: deleting it would let a second loader start beside the first.
local function change(key, controlKey, control, holdMs, rewrite)
  if holdMs > 0 then
    control.intents = control.intents or {}
    control.intents.${Protocol.HOLD} = math.max(control.intents.${Protocol.HOLD} or 0, now + holdMs)
    rewrite = true
  end
  if rewrite or (control.owner and not control.voided) then
    control.voided = control.owner and true
    writeControl(controlKey, control)
  end
  announceChange(key)
  return ACCEPTED
end

function steps.Invalidate(key, controlKey, control, _, holdMs, intent)
  call('UNLINK', key)
  local ended = intent and control.intents and control.intents[intent]
  if ended then
    control.intents[intent] = nil
    if not next(control.intents) then control.intents = nil end
  end
  return change(key, controlKey, control, holdMs, ended)
end

function steps.Intend(key, controlKey, control, _, holdMs, intent, ttl)
  call('UNLINK', key)
  control.intents = control.intents or {}
  control.intents[intent] = math.max(control.intents[intent] or 0, now + ttl)
  return change(key, controlKey, control, holdMs, true)
end

-- A script makes its functions anew on each call, so these are made only where they are needed.
local function addValueSteps() ${VALUE_STEPS} end

local function addLogSteps()
  ${CHANGE_LOG}
  function steps.Note(key, controlKey, control, _, ...)
    note(key, ...)
    return ACCEPTED
  end
  function steps.Survey(key, controlKey, control, _, ...) return survey(key, ...) end
end

local function run(operation, key, controlKey, text)
  local control = (touched[key] or not noControls) and readControl(controlKey) or {}
  local name = operation[1]
  if not steps[name] then
    if name == 'Note' or name == 'Survey' then addLogSteps() else addValueSteps() end
  end
  return steps[name](key, controlKey, control, text, unpack(operation, 3))
end

local function failure(thrown) return { 'Failed', type(thrown) == 'table' and thrown.err or thrown } end

local replies = {}
local operation
local lastText = 4
for index = 1, count do
  operation = operations[index] or operation
  if operation[2] then lastText = lastText + 1 end
  local key = KEYS[index]
  local ran, reply = pcall(run, operation, key, KEYS[count + index], operation[2] and ARGV[lastText])
  replies[index] = ran and reply or failure(reply)
  touched[key] = true
  if budget <= 0 then break end
end

-- It comes last, as it would let a Put of the same batch past the limit of a full Redis.
if KEYS[2 * count + 3] then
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

/** The token of each entry in KEYS, or nothing where it has no stamp, with spaces between them. */
export const READ_STAMPS: Script = script(`
local try, match, tokens = redis.pcall, string.match, {}
for index = 1, #KEYS do
  local start = try('GETRANGE', KEYS[index], '0', '63')
  tokens[index] = not start.err and match(start, '${STAMP}') or ''
end
return table.concat(tokens, ' ')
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
