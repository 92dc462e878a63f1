/** `Slot` in Lua, and the writing of entries. It builds on `CONTROL`. */
export const SLOTS: string = String.raw`
local HEADER = '^{"format":1,"version":"([%w_.%%-]+)","freshUntil":%d+,"expiresAt":(%d+),"loadMs":%d+,"value":'

local function split(entry)
  local slots = {}
  if not entry or string.sub(entry, 1, 1) ~= '[' or string.sub(entry, -1) ~= ']' then return slots end
  local from = 2
  repeat
    local cut = string.find(entry, ',\n', from, true)
    local slot = string.sub(entry, from, (cut or #entry) - 1)
    if string.find(slot, HEADER) then slots[#slots + 1] = slot end
    from = cut and cut + 2
  until not from
  return slots
end

-- The entry with only this version's slot, or nil. Nearly always that is the entry itself, and a large one is not copied.
local function narrow(entry, version)
  local single = string.sub(entry, 1, 1) == '[' and string.sub(entry, -1) == ']' and not string.find(entry, '\n', 1, true)
  if single then return string.match(entry, HEADER, 2) == version and entry or nil end
  for _, slot in ipairs(split(entry)) do
    if string.match(slot, HEADER) == version then return '[' .. slot .. ']' end
  end
end

-- 'expiresAt' is false for never.
local function writeEntry(key, entry, expiresAt)
  if expiresAt then call('SET', key, entry, 'PXAT', digits(expiresAt)) else call('SET', key, entry) end
end

-- Puts a commit's entry first, and keeps the newest other version beside it while that one may still be served.
local function merge(key, old, version, entry, ttl)
  local other
  if old then
    for _, slot in ipairs(split(old)) do
      local slotVersion, expiresAt = string.match(slot, HEADER)
      if slotVersion ~= version and tonumber(expiresAt) > now then
        other = slot
        break
      end
    end
  end
  if not entry or ttl == 0 then
    if other then call('SET', key, '[' .. other .. ']', 'KEEPTTL') elseif old then call('DEL', key) end
  elseif other then
    local kept = call('PEXPIRETIME', key)
    writeEntry(key, string.sub(entry, 1, -2) .. ',\n' .. other .. ']', ttl and kept >= 0 and math.max(now + ttl, kept))
  else
    writeEntry(key, entry, ttl and now + ttl)
  end
end
`
