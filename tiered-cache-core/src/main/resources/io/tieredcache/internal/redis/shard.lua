-- Opens a shard for writing: starts an epoch if it has none, and a term on a new primary.
--include look
--include log

-- A full Redis refuses only a script's first write. So ask once, before any write; then lift the
-- limit with a deletion, because invalidations and the log must go on.
local full
local function beforeWriting()
  if full == nil then
    full = type(redis.pcall('HSETNX', state, 'head', '')) == 'table'
    if full then call('HDEL', state, '') end
  end
end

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

local function startEpoch()
  beforeWriting()
  call('UNLINK', state)
  epoch, term, latest, oldest, logBytes, locks = randomId(), newTerm(), 0, 1, 0, 0
  saveHead(primaryField, primary, 'term', pack('>I6I6I6', now, 0, 0), 'checkpointAt', pack('>I6', now),
    'sweepAt', pack('>I6', now + 1000))
end

if not stored[1] then
  startEpoch()
  stored = {}
elseif primary ~= stored[2] then
  -- This server may lack the old one's last changes. Nodes trust it again after a replay.
  beforeWriting()
  local lineage = pack('>I6I6I6', now, term, latest)
  term = newTerm()
  saveHead(primaryField, primary, 'term', lineage, 'unverified', '1')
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
