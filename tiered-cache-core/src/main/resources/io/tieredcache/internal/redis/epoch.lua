--include random

-- A term's bits above the 32nd name its server.
local function newTerm()
  return (tonumber(string.sub(redis.sha1hex(server), 1, 4), 16) % 65535 + 1) * 4294967296
    + randomId(1) % 4294967296
end

-- Makes all records misses. Of the hash, only the names of the server stay.
local function startEpoch()
  local SERVER_FIELDS = {'primary', 'run', 'process', 'client'}
  local names = call('HMGET', state, unpack(SERVER_FIELDS))
  call('UNLINK', state)
  epoch, term, latest, oldest, logBytes, locks = randomId(2), newTerm(), 0, 1, 0, 0
  saveHead('term', pack('>I6I6I6', now, 0, 0), 'checkpointAt', pack('>I6', now),
    'sweepAt', pack('>I6', now + 1000))
  for i, field in ipairs(SERVER_FIELDS) do
    if names[i] then call('HSET', state, field, names[i]) end
  end
  if hasTime == 0 then call('PEXPIREAT', state, END_OF_TIME) end
end
