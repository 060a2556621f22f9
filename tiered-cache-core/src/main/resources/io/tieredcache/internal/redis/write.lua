-- What a script needs to write to a shard whose head it has read.
--include log

-- A full Redis refuses only a script's first write. So ask once, before any write; then lift the
-- limit with a deletion, because invalidations and the log must go on.
local full
local function beforeWriting()
  if full == nil then
    full = type(redis.pcall('HSETNX', state, $HEAD_FIELD, '')) == 'table'
    if full then call('HDEL', state, '') end
  end
end
