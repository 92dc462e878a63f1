import { type Script, script } from "../client/script.ts"

/**
 * ARGV[1] is commands as JSON. Gives the positions of those that the user's ACL denies, and of those that the server
 * does not have. A server that cannot tell gives none.
 */
export const LACKING: Script = script(`
local denied, missing = {}, {}
-- Reading a member that the library lacks is an error on some servers.
local found, check = pcall(function() return redis.acl_check_cmd end)
for index, command in ipairs(found and check and cjson.decode(ARGV[1]) or {}) do
  local known, allowed = pcall(check, unpack(command))
  if not known then missing[#missing + 1] = index - 1 elseif not allowed then denied[#denied + 1] = index - 1 end
end
return { denied, missing }
`)
