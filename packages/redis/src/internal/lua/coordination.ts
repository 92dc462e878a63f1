import { COMMON, MAX_BYTES } from "./common.ts"

/**
 * Reading and writing a key's guard: a line of JSON for the lease and the intents, followed by the hand-off's entry if
 * there is one.
 */
export const GUARDS: string = String.raw`${COMMON}
-- A script stops early once it has read this much, and the client sends the rest again.
local budget = ${MAX_BYTES}

local function get(key)
  local text = redis.pcall('GET', key)
  if type(text) == 'table' then text = unlessForeign('GET', key) end
  if text then budget = budget - #text end
  return text
end

local function dropLease(guard)
  guard.owner, guard.number, guard.leaseUntil, guard.voided, guard.awaited = nil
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
local function isBare(guard) return guard.owner and not (guard.voided or guard.awaited or guard.intents or guard.below) end
local function remember(guard, line)
  bare.owner, bare.number, bare.leaseUntil, bare.line = guard.owner, guard.number, guard.leaseUntil, line
end

-- Only one guard is in use at a time, so one table serves, and a step allocates none.
local reused = {}
local function newGuard(owner, number, leaseUntil)
  reused.owner, reused.number, reused.leaseUntil, reused.voided, reused.awaited = owner, number, leaseUntil
  reused.intents, reused.handoff, reused.below, reused.handoffUntil = nil
  return reused
end

local function readGuard(key)
  local text = get(key)
  if not text then return newGuard() end
  if text == bare.line then return newGuard(bare.owner, bare.number, bare.leaseUntil) end
  local cut = string.find(text, '\n', 1, true)
  local parsed, guard = pcall(cjson.decode, cut and string.sub(text, 1, cut - 1) or text)
  if not parsed or type(guard) ~= 'table' then return newGuard() end
  if guard.owner and guard.leaseUntil <= now then dropLease(guard) end
  if not cut and isBare(guard) then remember(guard, text) end
  if guard.intents then
    for id, expiresAt in pairs(guard.intents) do
      if expiresAt <= now then guard.intents[id] = nil end
    end
    if not next(guard.intents) then guard.intents = nil end
  end
  if cut and guard.below and guard.handoffUntil > now then
    guard.handoff = string.sub(text, cut + 1)
  else
    guard.below, guard.handoffUntil = nil
  end
  return guard
end

local function writeGuard(key, guard)
  if isBare(guard) then
    if guard.owner ~= bare.owner or guard.number ~= bare.number or guard.leaseUntil ~= bare.leaseUntil then
      remember(guard, cjson.encode(guard))
    end
    return call('SET', key, bare.line, 'PXAT', digits(guard.leaseUntil))
  end
  local expiresAt = math.max(guard.leaseUntil or 0, guard.handoffUntil or 0)
  if guard.intents then
    for _, intentUntil in pairs(guard.intents) do expiresAt = math.max(expiresAt, intentUntil) end
  end
  if expiresAt == 0 then return call('DEL', key) end
  local handoff = guard.handoff
  guard.handoff = nil
  local line = cjson.encode(guard)
  call('SET', key, handoff and line .. '\n' .. handoff or line, 'PXAT', digits(expiresAt))
end
`
