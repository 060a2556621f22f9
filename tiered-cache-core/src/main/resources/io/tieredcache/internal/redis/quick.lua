-- The common batch, at a fraction of batch.lua's cost: puts, plain invalidations, and the
-- confirmation of reads that were sent just before. The node has assumed a term, a time, the caches'
-- generations and that no fenced put is overtaken, and built the records and the log entry. If an
-- assumption is wrong or Redis is full, the reply is empty, and the batch goes to batch.lua instead.
-- KEYS: the shard, the records to put, the records to remove.
-- ARGV: the binding; the packed assumptions; each cache's generation field; the log entry; then each
-- record to put, and its TTL.
local assumed = ARGV[2]
local assumedTerm, notBefore, notAfter, unchangedUpTo, puts, caches, changedCaches, at =
  struct.unpack('>I6I6I6I6HHH', assumed)
local fields = {unpack(ARGV, 3, caches + 2)}
--include look
if term ~= assumedTerm then return '' end
for i = 1, caches do
  local generation = stored[i + 2] and unpackAt('>I6', stored[i + 2]) or epoch
  if generation ~= unpackAt('>I6', assumed, at + 6 * i - 6) then return '' end
end

local keys, args, number = KEYS, ARGV, 0
if #keys > 1 then
  if puts > 0 and (now < notBefore or now > notAfter) then return '' end
  if unchangedUpTo < latest then
--include changes
    local changed = namesAfter(unchangedUpTo)
    if not changed then return '' end
    for i = 1, caches do if changed[fields[i]:sub(2)] then return '' end end
    for i = 2, puts + 1 do if changed[keys[i]] then return '' end end
  end
  -- A full Redis refuses only a script's first write, and never a deletion.
  local try = redis.pcall
  for i = 1, puts do
    local record = caches + 2 * i + 2
    if try('SET', keys[i + 1], args[record], 'PX', args[record + 1]).err then return '' end
  end
  if #keys > puts + 1 then call('UNLINK', unpack(keys, puts + 2)) end
--include log
  appendLog(args[caches + 3], changedCaches)
  number = latest
end
return pack('>I6I6I6I6', now, term, latest, number)
