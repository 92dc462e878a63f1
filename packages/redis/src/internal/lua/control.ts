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

-- Lease numbers are kept as text, since cjson would round them to 14 digits.
local function digits(number) return string.format('%d', number) end

local function readControl(key)
  local text = get(key)
  if not text then return {} end
  local cut = string.find(text, '\n', 1, true)
  local parsed, control = pcall(cjson.decode, cut and string.sub(text, 1, cut - 1) or text)
  if not parsed or type(control) ~= 'table' then return {} end
  if control.owner and control.leaseUntil <= now then dropLease(control) end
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
