/**
 * The Bloom filter in Lua. The ready filter and the draft are each one string, a line of JSON and then the bits, so
 * eviction takes geometry, readiness and token together with the bits that they describe.
 *
 * @module
 */
import { type Script, script } from "../client/script.ts"
import { COMMON } from "./common.ts"

const HEADER_BYTES = 160
/** The most ended holds that one call removes. */
const TRIM = 500

const ON_BITMAPS = String.raw`
local HEADER = ${HEADER_BYTES}

-- Nothing is written to a bitmap without this check, as SETBIT and SETRANGE would bring back a key that is gone.
local function open(key, ready)
  local line = unlessForeign('GETRANGE', key, 0, HEADER - 1)
  if not line or line == '' then return nil end
  local parsed, header = pcall(cjson.decode, line)
  if not parsed or type(header) ~= 'table' or header.format ~= 1 or header.ready ~= ready then return nil end
  return type(header.bits) == 'number' and call('STRLEN', key) == HEADER + header.bits / 8 and header or nil
end

local function ownDraft(key, token)
  local draft = open(key, false)
  return draft and draft.token == redis.sha1hex(token) and draft
end

local function writeHeader(key, header, ready)
  local line = string.format('{"format":1,"bits":%d,"hashes":%d,"ready":%s,"filledAt":%d,"token":"%s"%s}',
    header.bits, header.hashes, tostring(ready), ready and now or 0, header.token, header.witnessed and ',"witnessed":true' or '')
  call('SETRANGE', key, 0, line .. string.rep(' ', HEADER - 1 - #line) .. '\n')
end

-- Which fill a bitmap is, for its witnesses.
local function fillOf(header) return (header.witnessed and '+' or '-') .. tostring(header.token) end

-- Bloom.position, past the header.
local function offset(key, index, bits)
  return string.format('%d', HEADER * 8 + (key[1] + index * key[2] + index * index * index) % bits)
end
`

const BITMAPS = COMMON + ON_BITMAPS

/** KEYS: the filter. ARGV: fingerprints as JSON. Gives 0 or 1 for each and then the fill, or nil without a filter. */
export const TEST: Script = script(`${BITMAPS}
local filter = open(KEYS[1], true)
if not filter then return nil end
local answers = {}
for at, key in ipairs(cjson.decode(ARGV[1])) do
  for index = 0, filter.hashes - 1 do
    answers[at] = call('GETBIT', KEYS[1], offset(key, index, filter.bits))
    if answers[at] == 0 then break end
  end
end
answers[#answers + 1] = fillOf(filter)
return answers
`)

/**
 * A function that adds fingerprints, given as JSON, and holds them. It builds on `COMMON`. A hold is the whole batch as one
 * member, which keeps the set small enough to expire without blocking Redis.
 */
export const ADD_KEYS: string = `
local function addKeys(filter, draft, holds, json, holdMs)
  if call('EXISTS', filter, draft) > 0 then
    ${ON_BITMAPS}
    evenIfFull(filter)
    for at, name in ipairs({ filter, draft }) do
      local bitmap = open(name, at == 1)
      if bitmap then
        for _, key in ipairs(cjson.decode(json)) do
          for index = 0, bitmap.hashes - 1 do call('SETBIT', name, offset(key, index, bitmap.bits), '1') end
        end
      end
    end
  end
  if holdMs == '0' then return end
  evenIfFull(filter)
  local expiresAt = string.format('%d', now + holdMs)
  local ended = unlessForeign('ZCOUNT', holds, '-inf', string.format('%d', now))
  if not ended then call('UNLINK', holds) elseif ended > 0 then call('ZREMRANGEBYRANK', holds, '0', math.min(ended, ${TRIM}) - 1) end
  call('ZADD', holds, 'GT', expiresAt, json)
  if call('PEXPIREAT', holds, expiresAt, 'GT') == 0 then call('PEXPIREAT', holds, expiresAt, 'NX') end
end
`

/** KEYS: the filter, the draft, the holds. ARGV: fingerprints as JSON, how long to hold them. */
export const ADD: Script = script(`${COMMON}${ADD_KEYS}
addKeys(KEYS[1], KEYS[2], KEYS[3], ARGV[1], ARGV[2])
`)

/** KEYS: the filter, the draft. ARGV: token, bits, hashes, lease, the age up to which a filter is recent or "", the server's mode. */
export const BEGIN_FILL: Script = script(`${BITMAPS}
local filter = open(KEYS[1], true)
local age = filter and math.max(0, now - filter.filledAt)
if filter and age < (tonumber(ARGV[5]) or math.huge) then return { 'Recent', age, fillOf(filter) } end
if open(KEYS[2], false) then return { 'Busy' } end
if call('EXISTS', KEYS[2]) == 1 then call('UNLINK', KEYS[2]) end
call('SETBIT', KEYS[2], HEADER * 8 + ARGV[2] - 1, 0)
call('PEXPIRE', KEYS[2], ARGV[4])
local draft = { bits = ARGV[2], hashes = ARGV[3], token = redis.sha1hex(ARGV[1]), witnessed = ARGV[6] == 'cluster' }
writeHeader(KEYS[2], draft, false)
return { 'Granted', now, fillOf(draft) }
`)

/** KEYS: the draft. ARGV: token, lease. A lease of 0 drops the draft. */
export const RENEW_FILL: Script = script(`${BITMAPS}
return ownDraft(KEYS[1], ARGV[1]) and call('PEXPIRE', KEYS[1], ARGV[2]) or 0
`)

/** KEYS: the draft, two scratch keys that do not outlast the script. ARGV: token, a byte offset, bytes to OR in there. */
export const MERGE: Script = script(`${BITMAPS}
local draft = ownDraft(KEYS[1], ARGV[1])
if not draft then return 0 end
if ARGV[2] + #ARGV[3] > draft.bits / 8 then return redis.error_reply('ERR the bitmap is larger than its draft') end
local from = HEADER + ARGV[2]
evenIfFull(KEYS[1])
call('MSET', KEYS[2], ARGV[3], KEYS[3], call('GETRANGE', KEYS[1], from, from + #ARGV[3] - 1))
call('BITOP', 'OR', KEYS[2], KEYS[2], KEYS[3])
call('SETRANGE', KEYS[1], from, call('GET', KEYS[2]))
call('DEL', KEYS[2], KEYS[3])
return 1
`)

/** KEYS: the filter, the draft. ARGV: the feed, the cache's base, token, ttl or "". */
export const FINISH_FILL: Script = script(`${BITMAPS}
local draft = ownDraft(KEYS[2], ARGV[4])
if not draft then return 0 end
call('UNLINK', KEYS[1])
writeHeader(KEYS[2], draft, true)
call('RENAME', KEYS[2], KEYS[1])
if ARGV[5] == '' then call('PERSIST', KEYS[1]) else call('PEXPIRE', KEYS[1], ARGV[5]) end
announce('FilterFilled', ARGV[3])
return 1
`)

/** KEYS: the filter. ARGV: a byte offset, a length. Gives its version, its geometry, those bytes and its fill, or nil. */
export const DOWNLOAD: Script = script(`${BITMAPS}
local filter = open(KEYS[1], true)
if not filter then return nil end
local from = HEADER + ARGV[1]
local bytes = call('GETRANGE', KEYS[1], from, from + ARGV[2] - 1)
return { filter.token .. filter.filledAt, filter.bits, filter.hashes, bytes, fillOf(filter) }
`)

/** KEYS: the filter. ARGV: a fill. Drops the filter if it is that fill, and gives whether it did. */
export const DISCARD: Script = script(`${BITMAPS}
local filter = open(KEYS[1], true)
return filter and fillOf(filter) == ARGV[1] and call('UNLINK', KEYS[1]) or 0
`)

/** A witness is a time before which no fill may begin, and then the fills that it speaks for, each after a space. */
const WITNESS = `${COMMON}
local barredUntil, fills = string.match(unlessForeign('GET', KEYS[1]) or '', '^(%d+)(.*)$')
barredUntil = tonumber(barredUntil) or 0
evenIfFull(KEYS[1])
`

/** KEYS: a witness. ARGV: a fill that is beginning. Gives 0 if that is barred. The latest four fills are kept. */
export const ATTEST: Script = script(`${WITNESS}
if barredUntil > now then return 0 end
call('SET', KEYS[1], '0 ' .. ARGV[1] .. string.sub(fills or '', 1, 3 * (1 + #ARGV[1])))
return 1
`)

/** KEYS: a witness. ARGV: for how long to bar new fills. It then speaks for none. */
export const RECANT: Script = script(`${WITNESS}
call('SET', KEYS[1], string.format('%d', math.max(barredUntil, now + ARGV[1])))
`)
