/** The Lua pattern that finds the token of a key's stamp at the start of its entry. */
export const STAMP = '^%[{"stamp":"([%w_-]+)"}'

/** `Slot` in Lua, and the writing of entries. It builds on `CONTROL`. */
export const SLOTS: string = String.raw`
local HEADER = '^{"format":[12],"version":"([%w_.%%-]+)","freshUntil":%d+,"expiresAt":(%d+),"loadMs":%d+,"'
local STAMP = '${STAMP}'

-- Gives a slot's version and its end. A Lua pattern has no alternatives, so what follows the times is tried apart.
local function inspect(text, from)
  local _, last, version, expiresAt = string.find(text, HEADER, from)
  if last and (string.find(text, '^value":', last + 1) or string.find(text, '^loadedAt":%d+,"lease":%d+,"basis":', last + 1)) then
    return version, expiresAt
  end
end

local function join(slots, token)
  if token then table.insert(slots, 1, '{"stamp":"' .. token .. '"}') end
  return '[' .. table.concat(slots, ',\n') .. ']'
end

local function split(entry)
  local slots = {}
  if not entry or string.sub(entry, 1, 1) ~= '[' or string.sub(entry, -1) ~= ']' then return slots end
  local from = 2
  repeat
    local cut = string.find(entry, ',\n', from, true)
    local slot = string.sub(entry, from, (cut or #entry) - 1)
    if inspect(slot) then slots[#slots + 1] = slot end
    from = cut and cut + 2
  until not from
  return slots
end

-- The entry with only this version's slot, or nil. Nearly always that is the entry itself, and a large one is not copied.
local function narrow(entry, version)
  local single = string.sub(entry, 1, 1) == '[' and string.sub(entry, -1) == ']' and not string.find(entry, '\n', 1, true)
  if single then return inspect(entry, 2) == version and entry or nil end
  for _, slot in ipairs(split(entry)) do
    if inspect(slot) == version then return '[' .. slot .. ']' end
  end
end

-- 'expiresAt' is false for never.
local function writeEntry(key, entry, expiresAt)
  if expiresAt then call('SET', key, entry, 'PXAT', digits(expiresAt)) else call('SET', key, entry) end
end

-- Puts a commit's entry first, and keeps the newest other version beside it while that one may still be served. The
-- key's stamp stays too. A change keeps neither.
local function merge(key, old, version, entry, ttl, isChange, stamp)
  local other, token
  if old and not isChange then
    token = string.match(old, STAMP)
    for _, slot in ipairs(split(old)) do
      local slotVersion, expiresAt = inspect(slot)
      if slotVersion ~= version and tonumber(expiresAt) > now then
        other = slot
        break
      end
    end
  end
  if not entry or ttl == 0 then
    if other or token then call('SET', key, join({ other }, token), 'KEEPTTL') elseif old then call('DEL', key) end
  elseif other or token then
    local kept = call('PEXPIRETIME', key)
    writeEntry(key, join({ string.sub(entry, 2, -2), other }, token or stamp), ttl and kept >= 0 and math.max(now + ttl, kept))
  else
    writeEntry(key, stamp and join({ string.sub(entry, 2, -2) }, stamp) or entry, ttl and now + ttl)
  end
end
`
