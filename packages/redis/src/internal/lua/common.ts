/** What the scripts that write have in common. */
export const COMMON: string = `
local call = redis.call
local time = call('TIME')
local micros = time[1] * 1000000 + time[2]
local now = math.floor(micros / 1000)

-- A full Redis refuses a script only at its first write, and only if that write takes memory. This one changes nothing.
local pastMemoryLimit = false
local function evenIfFull(key)
  if not pastMemoryLimit then call('PEXPIREAT', key, '0', 'GT') end
  pastMemoryLimit = true
end

-- ARGV[1] and ARGV[2] are the channel and the server's mode. A Cluster copies each message to every node, so there
-- it names its origin, by which a subscriber knows the copies. Without one, it hears a change several times.
local origin
local function announce(tag, name)
  if not origin then
    local id = ARGV[2] == 'cluster' and redis.pcall('CLUSTER', 'MYID')
    origin = type(id) == 'string' and '@' .. id or ''
  end
  call('PUBLISH', ARGV[1], tag .. origin .. ' ' .. name)
end

-- Runs a command, and gives false where the key is of a type that Seawall did not put there.
local function unlessForeign(...)
  local reply = redis.pcall(...)
  if type(reply) ~= 'table' or not reply.err then return reply end
  if string.find(reply.err, 'WRONGTYPE', 1, true) then return false end
  error(reply)
end
`
