/**
 * A primary's record of its incarnation: the pulse, a space, and JSON that starts with the id. The first line of each
 * script declares that it may write, so a server that could not take an invalidation refuses it, as a replica does. A
 * full one still runs it.
 *
 * @module
 */
import { type Script, script } from "../client/script.ts"
import { STAMP } from "./slots.ts"

const RECORD = `#!lua flags=allow-oom
local time = redis.call('TIME')
local micros = time[1] * 1000000 + time[2]
local text = redis.pcall('GET', KEYS[1])
local pulse, json = string.match(type(text) == 'string' and text or '', '^(%d+) ({"id":".*})$')
pulse, json = tonumber(pulse) or 0, json or ''
local function write() redis.call('SET', KEYS[1], string.format('%d', pulse) .. ' ' .. json) end
`

/** Gives the JSON or "", the pulse, and the time in microseconds. If the JSON is ARGV[1], it first becomes ARGV[2]. */
export const SWAP: Script = script(`${RECORD}
if ARGV[1] == json then
  json = ARGV[2]
  write()
end
return { json, pulse, micros }
`)

/**
 * Answers as `SWAP` does. ARGV: the JSON and the pulse that the caller last saw, "1" to overrule what is there, and
 * maybe a channel and a text to publish. The pulse rises only on the record that the caller knows, or on none.
 */
export const HEARTBEAT: Script = script(`${RECORD}
local ID = '^{"id":"([^"]*)"'
local seen = tonumber(ARGV[2])
if json == '' or (ARGV[3] == '1' and (string.match(json, ID) ~= string.match(ARGV[1], ID) or pulse < seen)) then
  json, pulse = ARGV[1], seen
end
if string.match(json, ID) == string.match(ARGV[1], ID) and pulse >= seen then
  pulse = math.max(pulse + 1, micros)
  write()
end
if ARGV[4] then redis.call('PUBLISH', ARGV[4], ARGV[5]) end
return { json, pulse, micros }
`)

/**
 * The script that seals a running server as having this incarnation. Redis neither saves nor replicates scripts. Its
 * text is part of the stored format.
 */
export const sealOf = (id: string): Script => script(`return 'seawall incarnation ${id}'`)

/** Publishes ARGV[2] on ARGV[1]. */
export const PUBLISH: Script = script(`#!lua flags=allow-oom
return redis.call('PUBLISH', ARGV[1], ARGV[2])
`)

/**
 * Deletes those of KEYS that hold an entry, a stamp, a filter or a witness, and gives 1 or 0 for each. Nobody has asked for this,
 * so a key of the application's own that merely has such a name must stay.
 */
export const DROP_OURS: Script = script(`
local patterns = {
  ['}'] = '^%[{"format":%d+,"version":"[%w_.%%-]+","freshUntil":%d+,"expiresAt":%d+,"loadMs":%d+,',
  ['}:filter'] = '^{"format":%d+,"bits":%d+,"hashes":%d+,"ready":',
  ['}:stamp'] = '${STAMP}',
  ['}:witness'] = '^%d[%x +-]*$',
}
patterns['}:draft'] = patterns['}:filter']
local dropped = {}
for index, key in ipairs(KEYS) do
  -- Enough for the header of the longest version.
  local start = redis.pcall('GETRANGE', key, 0, 1500)
  local pattern = patterns[string.match(key, '}[^}]*$')]
  local isOurs = type(start) == 'string' and pattern and (string.find(start, pattern) or string.find(start, '${STAMP}'))
  dropped[index] = isOurs and redis.call('UNLINK', key) or 0
end
return dropped
`)
