-- Reads a shard's head. All that decides which records are valid lives in the hash KEYS[1], so it
-- can only be lost together. Numbers are packed, since Lua prints only 14 digits.
-- The including script sets `serverField`, and `fields` to further fields that it needs.
local call, pack, unpackAt = redis.call, struct.pack, struct.unpack
local state = KEYS[1]
-- In the year 4199.
local END_OF_TIME = '70368744177664'

local stored = call('HMGET', state, $HEAD_FIELD, serverField, unpack(fields))
local format, epoch, term, latest, oldest, logBytes, locks
if stored[1] then
  if stored[1]:byte() ~= $HEAD_VERSION then
    return redis.error_reply('ERR the namespace is stored in a format that this version lacks')
  end
  format, epoch, term, latest, oldest, logBytes, locks = unpackAt($HEAD, stored[1])
end
