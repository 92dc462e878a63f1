import { ChangeLog } from "@seawall/core"

const { DIGEST, REACH, MAX_INTENTS, IDLE_MS, EVERY } = ChangeLog

/** `ChangeLog` in Lua, and the two steps on a log. It builds on `CONTROL`. Digests are stored as `marks`. */
export const CHANGE_LOG: string = String.raw`
local function append(log, digests)
  if digests == '${EVERY}' then
    log.count, log.marks = log.count + 1, ''
  else
    log.count, log.marks = log.count + #digests / ${DIGEST}, string.sub(log.marks .. digests, -${REACH * DIGEST})
  end
end

local function union(known, added)
  if known == '${EVERY}' or added == '${EVERY}' then return '${EVERY}' end
  for at = 1, #added, ${DIGEST} do
    local digest = string.sub(added, at, at + ${DIGEST - 1})
    if not string.find(known, digest, 1, true) then known = known .. digest end
    if #known > ${MAX_INTENTS * DIGEST} then return '${EVERY}' end
  end
  return known
end

local function takeIntent(log, id)
  for index, intent in ipairs(log.intents) do
    if intent.id == id then return table.remove(log.intents, index) end
  end
end

local function lastExpiry(log)
  local last = now
  for _, intent in ipairs(log.intents) do last = math.max(last, intent.expiresAt) end
  return last
end

local function intend(log, id, digests, expiresAt)
  local known = takeIntent(log, id) or { marks = '', expiresAt = 0 }
  table.insert(log.intents, { id = id, marks = union(known.marks, digests), expiresAt = math.max(known.expiresAt, expiresAt) })
  if #log.intents > ${MAX_INTENTS} then log.intents = { { id = '${EVERY}', marks = '${EVERY}', expiresAt = lastExpiry(log) } } end
end

-- Gives the log with its expired intents turned into changes, and whether it is no longer what is stored.
local function openLog(key, epoch)
  local parsed, log = pcall(cjson.decode, get(key) or '')
  if not parsed or type(log) ~= 'table' or log.log ~= 1 then
    return { log = 1, epoch = epoch, count = 0, marks = '', intents = {} }, true
  end
  local intents = log.intents
  log.intents = {}
  for _, intent in ipairs(intents) do
    if intent.expiresAt > now then table.insert(log.intents, intent) else append(log, intent.marks) end
  end
  return log, #log.intents < #intents
end

-- A full Redis must still take it, as it does an invalidation.
local function writeLog(key, log)
  evenIfFull(key)
  call('SET', key, cjson.encode(log), 'PXAT', digits(lastExpiry(log) + ${IDLE_MS}))
end

local function note(key, epoch, digests, intent, intentMs, holdMs)
  local log = openLog(key, epoch)
  if intent and intentMs > 0 then
    intend(log, intent, digests, now + intentMs)
  else
    local ended = intent and takeIntent(log, intent)
    append(log, ended and union(ended.marks, digests) or digests)
    if holdMs > 0 then
      local grain = math.ceil(holdMs / 8)
      local heldUntil = math.ceil((now + holdMs) / grain) * grain
      intend(log, 'hold-' .. digits(heldUntil), digests, heldUntil)
    end
  end
  writeLog(key, log)
end

local function changedSince(log, epoch, count)
  local length = (log.count - count) * ${DIGEST}
  if epoch ~= log.epoch or length < 0 or length > #log.marks then return '${EVERY}' end
  local digests = { string.sub(log.marks, #log.marks - length + 1) }
  for _, intent in ipairs(log.intents) do
    if intent.marks == '${EVERY}' then return '${EVERY}' end
    table.insert(digests, intent.marks)
  end
  return table.concat(digests)
end

local function survey(key, epoch, sinceEpoch, sinceCount)
  local log, changed = openLog(key, epoch)
  if changed or call('PEXPIRETIME', key) <= now + ${IDLE_MS / 2} then writeLog(key, log) end
  return { 'Surveyed', log.epoch, log.count, sinceEpoch and changedSince(log, sinceEpoch, sinceCount) or '' }
end
`
