-- Opens a shard; every script starts with this. All that decides which records are valid lives in
-- the hash KEYS[1], so it can only be lost together. Numbers are packed, since Lua prints only 14
-- digits. The including script sets `fields` to further fields of the hash that it needs.
local call, pack, unpackAt = redis.call, struct.pack, struct.unpack
local state = KEYS[1]
local HEAD = '>BI6I6I6I6I4I4'
local LOG_BYTES, LOG_ENTRY_OVERHEAD = 4194304, 64

local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- The replication id changes with every failover and restart. Where INFO is denied, the address of
-- a Lua function stands in: it differs between processes, unless the system does not randomize it.
local primary, primaryField = nil, 'primary'
local info = redis.pcall('INFO', 'replication')
if type(info) == 'string' then
  if not string.find(info, 'role:master', 1, true) then
    return redis.error_reply('READONLY this server is a replica')
  end
  local _, last = string.find(info, 'master_replid:', 1, true)
  primary = last and string.sub(info, last + 1, last + 40)
end
if not primary then primary, primaryField = redis.sha1hex(tostring(call)), 'process' end

-- A full Redis refuses only a script's first write. So ask once, before any write; then lift the
-- limit with a deletion, because invalidations and the log must go on.
local full
local function beforeWriting()
  if full == nil then
    full = type(redis.pcall('HSETNX', state, 'head', '')) == 'table'
    if full then call('HDEL', state, '') end
  end
end

local format, epoch, term, latest, oldest, logBytes, locks
local draws = 0
local function randomId()
  draws = draws + 1
  local seed = state .. time[1] .. '.' .. time[2] .. primary .. draws
  return tonumber(string.sub(redis.sha1hex(seed), 1, 11), 16) + 1
end

-- A term's bits above the 32nd name its server.
local function newTerm()
  return (tonumber(string.sub(redis.sha1hex(primary), 1, 4), 16) % 65535 + 1) * 4294967296
    + randomId() % 4294967296
end

local function saveHead(...)
  call('HSET', state, 'head', pack(HEAD, 1, epoch, term, latest, oldest, logBytes, locks), ...)
end

local function startEpoch()
  beforeWriting()
  call('UNLINK', state)
  epoch, term, latest, oldest, logBytes, locks = randomId(), newTerm(), 0, 1, 0, 0
  saveHead(primaryField, primary, 'term', pack('>I6I6I6', now, 0, 0), 'checkpointAt', pack('>I6', now),
    'sweepAt', pack('>I6', now + 1000))
end

local stored = call('HMGET', state, 'head', primaryField, unpack(fields))
if not stored[1] then
  startEpoch()
  stored = {}
else
  if string.byte(stored[1]) ~= 1 then
    return redis.error_reply('ERR the namespace is stored in a format that this version lacks')
  end
  format, epoch, term, latest, oldest, logBytes, locks = unpackAt(HEAD, stored[1])
  if primary ~= stored[2] then
    -- This server may lack the old one's last changes. Nodes trust it again after a replay.
    beforeWriting()
    local lineage = pack('>I6I6I6', now, term, latest)
    term = newTerm()
    saveHead(primaryField, primary, 'term', lineage, 'unverified', '1')
  end
end

-- Numbers a batch of changes. An entry is its writer's id, then a marker and a key for each change.
local function appendLog(entry)
  latest = latest + 1
  logBytes = logBytes + #entry + LOG_ENTRY_OVERHEAD
  while logBytes > LOG_BYTES and oldest < latest do
    local field = pack('>c1I6', 'l', oldest)
    logBytes = logBytes - call('HSTRLEN', state, field) - LOG_ENTRY_OVERHEAD
    call('HDEL', state, field)
    oldest = oldest + 1
  end
  saveHead(pack('>c1I6', 'l', latest), entry)
end

-- Returns whether a lock, a list of (owner, until), still holds. Its expiry is a numbered change,
-- which fences loads that began while its dead owner may have been committing.
local function lockHolds(field, owners)
  for at = 7, #owners, 12 do
    if unpackAt('>I6', owners, at) > now then return true end
  end
  beforeWriting()
  call('HDEL', state, field)
  locks = locks - 1
  appendLog('\0\0\0\0\0\0\254' .. string.sub(field, 2))
  return false
end
