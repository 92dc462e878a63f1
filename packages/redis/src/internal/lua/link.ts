import { type Script, script } from "../client/script.ts"

/**
 * Publishes ARGV[2] on ARGV[1]. The first line declares it a script that may write, so a server that could not take an
 * invalidation refuses it, as a replica does, where it would answer PING and PUBLISH. A full one still runs it.
 */
export const HEARTBEAT: Script = script(`#!lua flags=allow-oom
return redis.call('PUBLISH', ARGV[1], ARGV[2])
`)

/** ARGV[1] is commands as JSON. Gives the positions of those that the user's ACL denies. */
export const DENIED: Script = script(`
local denied = {}
for index, command in ipairs(cjson.decode(ARGV[1])) do
  if not redis.acl_check_cmd(unpack(command)) then denied[#denied + 1] = index - 1 end
end
return denied
`)
