import { MAX_BYTES } from "../client/waves.ts"
import { COMMON } from "./common.ts"

/**
 * Reading and writing a key's control record: a line of JSON for the lease and the intents, followed by the hand-off's entry if
 * there is one.
 */
export const CONTROL: string = String.raw`${COMMON}
-- A script stops early once it has read this much, and the client sends the rest again.
local budget = ${MAX_BYTES}

local function get(key)
  local text = redis.pcall('GET', key)
  if type(text) == 'table' then text = unlessForeign('GET', key) end
  if text then budget = budget - #text end
  return text
end

local function dropLease(control)
  control.owner, control.number, control.leaseUntil, control.voided, control.awaited, control.overruled = nil
end

-- Lease numbers are kept as text, since cjson would round them to 14 digits. A batch needs the same few many times.
local formatted = {}
local function digits(number)
  formatted[number] = formatted[number] or string.format('%d', number)
  return formatted[number]
end

-- The leases of one batch of claims are all alike, so the last bare one is remembered with its JSON. Encoding and
-- decoding each would cost a cold fill about as much as its commands do.
local bare = {}
local function isBare(control) return control.owner and not (control.voided or control.awaited or control.intents or control.below) end
local function remember(control, line)
  bare.owner, bare.number, bare.leaseUntil, bare.line = control.owner, control.number, control.leaseUntil, line
end

-- Only one control record is in use at a time, so one table serves, and a step allocates none.
local reused = {}
local function newControl(owner, number, leaseUntil)
  reused.owner, reused.number, reused.leaseUntil, reused.voided, reused.awaited = owner, number, leaseUntil
  reused.intents, reused.handoff, reused.below, reused.handoffUntil, reused.overruled = nil
  return reused
end

local function readControl(key)
  local text = get(key)
  if not text then return newControl() end
  if text == bare.line then return newControl(bare.owner, bare.number, bare.leaseUntil) end
  local cut = string.find(text, '\n', 1, true)
  local parsed, control = pcall(cjson.decode, cut and string.sub(text, 1, cut - 1) or text)
  if not parsed or type(control) ~= 'table' then return newControl() end
  if control.owner and control.leaseUntil <= now then dropLease(control) end
  if not cut and isBare(control) then remember(control, text) end
  if control.intents then
    for id, expiresAt in pairs(control.intents) do
      if expiresAt <= now then control.intents[id] = nil end
    end
    if not next(control.intents) then control.intents = nil end
  end
  if cut and control.below and control.handoffUntil > now then
    control.handoff = string.sub(text, cut + 1)
  else
    control.below, control.handoffUntil = nil
  end
  return control
end

local function writeControl(key, control)
  if isBare(control) then
    if control.owner ~= bare.owner or control.number ~= bare.number or control.leaseUntil ~= bare.leaseUntil then
      remember(control, cjson.encode(control))
    end
    return call('SET', key, bare.line, 'PXAT', digits(control.leaseUntil))
  end
  local expiresAt = math.max(control.leaseUntil or 0, control.handoffUntil or 0)
  if control.intents then
    for _, intentUntil in pairs(control.intents) do expiresAt = math.max(expiresAt, intentUntil) end
  end
  if expiresAt == 0 then return call('DEL', key) end
  local handoff = control.handoff
  control.handoff = nil
  local line = cjson.encode(control)
  call('SET', key, handoff and line .. '\n' .. handoff or line, 'PXAT', digits(expiresAt))
end
`
