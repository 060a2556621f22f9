-- Looks at a shard, and writes nothing. All that decides which records are valid lives in the hash
-- KEYS[1], so it can only be lost together. Numbers are packed, since Lua prints only 14 digits.
-- The including script sets `fields` to further fields of the hash that it needs.
local call, pack, unpackAt = redis.call, struct.pack, struct.unpack
local state = KEYS[1]
local HEAD = '>BI6I6I6I6I4I4'

local time = call('TIME')
local now = time[1] * 1000 + time[2] / 1000
now = now - now % 1

-- The replication id changes with every failover and restart. Where INFO is denied, the address of
-- a Lua function stands in: it differs between processes, unless the system does not randomize it.
local primary, primaryField = nil, 'primary'
local info = redis.pcall('INFO', 'replication')
if type(info) == 'string' then
  if not info:find('role:master', 1, true) then
    return redis.error_reply('READONLY this server is a replica')
  end
  local _, last = info:find('master_replid:', 1, true)
  primary = last and info:sub(last + 1, last + 40)
end
if not primary then primary, primaryField = redis.sha1hex(tostring(call)), 'process' end

local stored = call('HMGET', state, 'head', primaryField, unpack(fields))
local format, epoch, term, latest, oldest, logBytes, locks
if stored[1] then
  if stored[1]:byte() ~= 1 then
    return redis.error_reply('ERR the namespace is stored in a format that this version lacks')
  end
  format, epoch, term, latest, oldest, logBytes, locks = unpackAt(HEAD, stored[1])
end
