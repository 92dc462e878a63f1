import { ChangeLog } from "@seawall/core"

const { MARK, REACH, MAX_INTENTS, IDLE_MS, EVERY } = ChangeLog

/** `ChangeLog` in Lua, and the two steps on a log. It builds on `CONTROL`. */
export const CHANGE_LOG: string = String.raw`
local function append(log, marks)
  if marks == '${EVERY}' then
    log.count, log.marks = log.count + 1, ''
  else
    log.count, log.marks = log.count + #marks / ${MARK}, string.sub(log.marks .. marks, -${REACH * MARK})
  end
end

local function union(known, added)
  if known == '${EVERY}' or added == '${EVERY}' then return '${EVERY}' end
  for at = 1, #added, ${MARK} do
    local mark = string.sub(added, at, at + ${MARK - 1})
    if not string.find(known, mark, 1, true) then known = known .. mark end
    if #known > ${MAX_INTENTS * MARK} then return '${EVERY}' end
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

local function intend(log, id, marks, expiresAt)
  local known = takeIntent(log, id) or { marks = '', expiresAt = 0 }
  table.insert(log.intents, { id = id, marks = union(known.marks, marks), expiresAt = math.max(known.expiresAt, expiresAt) })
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

local function note(key, epoch, marks, intent, intentMs, holdMs)
  local log = openLog(key, epoch)
  if intent and intentMs > 0 then
    intend(log, intent, marks, now + intentMs)
  else
    local ended = intent and takeIntent(log, intent)
    append(log, ended and union(ended.marks, marks) or marks)
    if holdMs > 0 then
      local grain = math.ceil(holdMs / 8)
      local heldUntil = math.ceil((now + holdMs) / grain) * grain
      intend(log, 'hold-' .. digits(heldUntil), marks, heldUntil)
    end
  end
  writeLog(key, log)
end

local function changedSince(log, epoch, count)
  local length = (log.count - count) * ${MARK}
  if epoch ~= log.epoch or length < 0 or length > #log.marks then return '${EVERY}' end
  local marks = { string.sub(log.marks, #log.marks - length + 1) }
  for _, intent in ipairs(log.intents) do
    if intent.marks == '${EVERY}' then return '${EVERY}' end
    table.insert(marks, intent.marks)
  end
  return table.concat(marks)
end

local function survey(key, epoch, sinceEpoch, sinceCount)
  local log, changed = openLog(key, epoch)
  if changed or call('PEXPIRETIME', key) <= now + ${IDLE_MS / 2} then writeLog(key, log) end
  return { 'Surveyed', log.epoch, log.count, sinceEpoch and changedSince(log, sinceEpoch, sinceCount) or '' }
end
`
