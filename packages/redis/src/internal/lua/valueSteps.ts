import { Protocol } from "@seawall/core"
import { SLOTS } from "./slots.ts"

/** The steps of `APPLY` that look into an entry, or hold a lease. It builds on the opening of that script. */
export const VALUE_STEPS: string = String.raw`${SLOTS}
local lastNumber = micros

local isEveryKeyWritten = everyKeyControl and call('EXISTS', everyKeyControl) == 1

function steps.Claim(key, controlKey, control, seen, owner, leaseMs, version, told, wait)
  local entry = entryOf(key)
  entry = entry and narrow(entry, version)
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
    control.owner, control.number, control.voided = owner, digits(number), (control.intents or isEveryKeyWritten) and true or nil
  end
  control.leaseUntil = now + leaseMs
  writeControl(controlKey, control)
  return control.voided and -number or number
end

local function holds(controlKey, control, owner, number)
  evenIfFull(controlKey)
  return control.owner == owner and control.number == digits(number)
end

function steps.Renew(key, controlKey, control, _, owner, number, leaseMs)
  if not holds(controlKey, control, owner, number) then return REFUSED end
  control.leaseUntil = now + leaseMs
  writeControl(controlKey, control)
  return ACCEPTED
end

function steps.Release(key, controlKey, control, _, owner, number)
  if not holds(controlKey, control, owner, number) then return REFUSED end
  local awaited = control.awaited
  dropLease(control)
  writeControl(controlKey, control)
  if awaited then announce('Released', key) end
  return ACCEPTED
end

local function refuseChange(key, controlKey, control)
  steps.Invalidate(key, controlKey, control, nil, 0)
  return REFUSED
end

function steps.Commit(key, controlKey, control, entry, owner, number, version, ttl, changed, isChange, stamp)
  if not holds(controlKey, control, owner, number) then return isChange and refuseChange(key, controlKey, control) or REFUSED end
  local awaited, voided, overruled = control.awaited, control.voided, control.overruled
  if awaited and entry then
    control.handoff, control.handoffUntil = entry, now + ${Protocol.HANDOFF_MS}
    control.below = digits(voided and number or number + 1)
  end
  dropLease(control)
  writeControl(controlKey, control)
  if voided and isChange and not overruled then return refuseChange(key, controlKey, control) end
  if not voided then merge(key, entryOf(key), version, entry, ttl, isChange, stamp) end
  if changed and not voided then announceChange(key) elseif awaited then announce('Released', key) end
  return voided and REFUSED or ACCEPTED
end

function steps.Put(key, controlKey, control, entry, holdMs, ttl)
  writeEntry(key, entry, ttl and now + ttl)
  control.overruled = control.owner and true
  return change(key, controlKey, control, holdMs, control.overruled)
end

function steps.Expire(key, controlKey, control, _, holdMs)
  evenIfFull(key)
  local slots = split(entryOf(key))
  for index, slot in ipairs(slots) do slots[index] = string.gsub(slot, '"freshUntil":%d+', '"freshUntil":0', 1) end
  if #slots > 0 then call('SET', key, join(slots), 'KEEPTTL') else call('DEL', key) end
  return change(key, controlKey, control, holdMs)
end

function steps.Stamp(key, controlKey, control, _, token, ttl)
  if control.intents or isEveryKeyWritten then return REFUSED end
  local known = string.match(unlessForeign('GETRANGE', key, '0', '63') or '', STAMP)
  if known then
    call('PEXPIREAT', key, digits(now + ttl), 'GT')
  else
    local old = entryOf(key)
    local kept = old and call('PEXPIRETIME', key) or 0
    writeEntry(key, join(split(old), token), kept >= 0 and math.max(now + ttl, kept))
  end
  return { 'Stamped', known or token }
end
`
