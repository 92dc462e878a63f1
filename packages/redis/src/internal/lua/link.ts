import { type Script, script } from "../client/script.ts"

/**
 * ARGV[1] is commands as JSON. Gives the positions of those that the user's ACL denies, and of those that the server
 * does not have. Where it cannot ask the ACL, it runs the first ARGV[2] of them on KEYS[1], a scratch key.
 */
export const LACKING: Script = script(`
local denied, missing = {}, {}
-- Reading a member that the library lacks is an error on some servers.
local found, check = pcall(function() return redis.acl_check_cmd end)
check = found and check
if not check and #KEYS == 0 then return false end
for index, command in ipairs(cjson.decode(ARGV[1])) do
  if check then
    local known, allowed = pcall(check, unpack(command))
    if not known then missing[#missing + 1] = index - 1 elseif not allowed then denied[#denied + 1] = index - 1 end
  elseif index <= tonumber(ARGV[2]) then
    local reply = redis.pcall(unpack(command))
    local why = type(reply) == 'table' and reply.err and string.lower(reply.err) or ''
    if string.find(why, 'unknown', 1, true) then
      missing[#missing + 1] = index - 1
    elseif string.find(why, 'noperm', 1, true) or string.find(why, 'acl', 1, true) or string.find(why, "can't", 1, true) then
      denied[#denied + 1] = index - 1
    end
  end
end
if not check then redis.pcall('DEL', KEYS[1]) end
return { denied, missing }
`)
