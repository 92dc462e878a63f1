import { ChangeLog } from "@seawall/core"

const { DIGEST, REACH, MAX_INTENTS, IDLE_MS, EVERY, HOLD, OVERFLOW } = ChangeLog

/** Above every count. */
const WRITTEN = 2 ** 50

/**
 * `ChangeLog` in Lua, and the two steps on a log. It builds on `CONTROL`. A log is one sorted set, so that no part of it
 * can be evicted without its epoch.
 *
 * | member | score |
 * |---|---|
 * | `i`, a digest, a space and an intent's id | minus its expiry |
 * | `h`, then the count, the floor and the epoch, between spaces | 0 |
 * | `c` and a digest | the count of its last change |
 * | `w` and a digest | `WRITTEN` plus the number of its intents |
 */
export const CHANGE_LOG: string = String.raw`
local function scoreOf(log, member) return tonumber(call('ZSCORE', log.key, member)) end

local function split(digests)
  local each, seen = {}, {}
  for at = 1, #digests, ${DIGEST} do
    local digest = string.sub(digests, at, at + ${DIGEST - 1})
    if not seen[digest] then each[#each + 1], seen[digest] = digest, true end
  end
  return each
end

local function append(log, digests)
  log.count = log.count + 1
  local count, floor = digits(log.count), log.floor
  for _, digest in ipairs(digests) do
    if digest == '${EVERY}' then log.floor = log.count else call('ZADD', log.key, count, 'c' .. digest) end
  end
  local excess = call('ZCOUNT', log.key, '1', count) - ${REACH}
  -- The changes come after the intents and the head.
  if excess > 0 and log.floor == floor then
    log.floor = tonumber(call('ZRANGE', log.key, log.open + excess, log.open + excess, 'WITHSCORES')[2])
  end
  local forgotten = log.floor > floor and call('ZCOUNT', log.key, '1', digits(log.floor)) or 0
  if forgotten > 0 then call('ZREMRANGEBYRANK', log.key, log.open + 1, log.open + forgotten) end
end

local function tally(log, digest, step)
  log.open = log.open + step
  local score = (scoreOf(log, 'w' .. digest) or ${WRITTEN}) + step
  if score > ${WRITTEN} then call('ZADD', log.key, digits(score), 'w' .. digest) else call('ZREM', log.key, 'w' .. digest) end
end

local function finish(log, digest, id)
  if call('ZREM', log.key, 'i' .. digest .. ' ' .. id) == 1 then tally(log, digest, -1) end
end

local function intend(log, digest, id, expiresAt)
  local member = 'i' .. digest .. ' ' .. id
  if log.open >= ${MAX_INTENTS} and digest ~= '${EVERY}' and not scoreOf(log, member) then
    return intend(log, '${EVERY}', '${OVERFLOW}', expiresAt)
  end
  if call('ZADD', log.key, 'LT', digits(-expiresAt), member) == 1 then tally(log, digest, 1) end
end

local function headOf(log) return string.format('h%d %d %s', log.count, log.floor, log.epoch) end

-- Gives the log with its expired intents turned into changes. A full Redis must take its writes, as it does an invalidation.
local function openLog(key, epoch)
  local head = (unlessForeign('ZRANGE', key, '0', '0', 'BYSCORE', 'LIMIT', '0', '1') or {})[1]
  local count, floor, known = string.match(head or '', '^h(%d+) (%d+) (.*)$')
  local log = { key = key, head = head, epoch = known or epoch, count = tonumber(count) or 0, floor = tonumber(floor) or 0, open = 0 }
  if not known then
    log.head = headOf(log)
    evenIfFull(key)
    call('DEL', key)
    call('ZADD', key, '0', log.head)
    return log
  end
  log.open = call('ZCOUNT', key, '-inf', '(0')
  local expired = log.open > 0 and call('ZRANGE', key, digits(-now), '(0', 'BYSCORE') or {}
  if #expired > 0 then evenIfFull(key) end
  for index, member in ipairs(expired) do
    local digest, id = string.match(member, '^i(%S+) (.*)$')
    finish(log, digest, id)
    expired[index] = digest
  end
  if #expired > 0 then append(log, expired) end
  return log
end

local function closeLog(log, busyMs)
  local head = headOf(log)
  if head ~= log.head then
    call('ZADD', log.key, '0', head)
    call('ZREM', log.key, log.head)
  end
  if call('PEXPIRETIME', log.key) <= now + busyMs + ${IDLE_MS / 2} then call('PEXPIREAT', log.key, digits(now + busyMs + ${IDLE_MS})) end
end

local function note(key, epoch, text, intent, intentMs, holdMs)
  evenIfFull(key)
  local log, digests = openLog(key, epoch), split(text)
  if intent and intentMs > 0 then
    for _, digest in ipairs(digests) do intend(log, digest, intent, now + intentMs) end
  else
    for _, digest in ipairs(intent and digests or {}) do finish(log, digest, intent) end
    append(log, digests)
    for _, digest in ipairs(holdMs > 0 and digests or {}) do intend(log, digest, '${HOLD}', now + holdMs) end
  end
  closeLog(log, math.max(intentMs, holdMs))
end

local function changedSince(log, epoch, count, digests)
  local function isWritten(digest) return log.open > 0 and scoreOf(log, 'w' .. digest) end
  if epoch ~= log.epoch or count > log.count or count < log.floor or isWritten('${EVERY}') then return '${EVERY}' end
  local changed = {}
  for _, digest in ipairs(split(digests)) do
    if (log.count > count and (scoreOf(log, 'c' .. digest) or 0) > count) or isWritten(digest) then changed[#changed + 1] = digest end
  end
  return table.concat(changed)
end

local function survey(key, epoch, sinceEpoch, sinceCount, digests)
  local log = openLog(key, epoch)
  closeLog(log, 0)
  return { 'Surveyed', log.epoch, log.count, sinceEpoch and changedSince(log, sinceEpoch, sinceCount, digests) or '' }
end
`
