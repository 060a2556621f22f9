-- What a script needs to write to a shard whose head it has read.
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

-- No two draws have the same seed: each run that draws also changes the term or the number.
local draws = 0
local function randomId()
  draws = draws + 1
  local seed = state .. ARGV[1] .. pack('>I6I6I6I4', now, term or 0, latest or 0, draws)
  return tonumber(string.sub(redis.sha1hex(seed), 1, 11), 16) + 1
end
