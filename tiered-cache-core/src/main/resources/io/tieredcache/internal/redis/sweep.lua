-- Claims a shard's sweep for one node, or renews the claim, and takes one step of it: frees records
-- of old epochs and generations, backups that expired too long ago, and dead owners' locks.
-- KEYS: the shard; the records that a plain SCAN has found.
-- ARGV: the binding; the node; the cursor over the locks, or '' for none; the age class from which
-- backups go.
-- Returns nothing more than the time if another node has the claim. Else it adds whether a cache was
-- cleared and whether Redis is full; the next cursor; and the backups' bytes by age class, with
-- those that it removed.
local fields = {'sweeper', 'sweepAt'}
--include look
--include write
--include locks
local CLAIM_MILLIS, RECORD_OVERHEAD, CLASSES_PER_LOG = 5000, 100, 8 / math.log(2)
local node, lockCursor, doomedClass = ARGV[2], ARGV[3], tonumber(ARGV[4])

if stored[3] and stored[3] ~= node and unpackAt('>I6', stored[4]) > now then
  return {pack('>I6', now)}
end
beforeWriting()
-- A claim is new to a node after a new epoch too, which leaves as much to free as a clear.
local cleared = call('HDEL', state, 'sweepSoon') == 1 or stored[3] ~= node
call('HSET', state, 'sweeper', node, 'sweepAt', pack('>I6', now + CLAIM_MILLIS))

local keys, try, find, floor, log = KEYS, redis.pcall, string.find, math.floor, math.log
local generations, backupBytes, doomed, cacheAt = {}, {}, {}, #state + 2
for i = 2, #keys do
  local key = keys[i]
  local cacheEnd = find(key, ':', cacheAt, true)
  local header = cacheEnd and try('GETRANGE', key, '0', '31')
  if type(header) == 'string' and #header >= 20 and header:byte() == 1 then
    local cache = key:sub(1, cacheEnd - 1)
    if not generations[cache] then
      local packed = call('HGET', state, 'g' .. cache)
      generations[cache] = packed and unpackAt('>I6', packed) or epoch
    end
    local _, generation, _, freshUntil, leased = unpackAt('>BI6I6I6B', header)
    local loading = leased == 1 and #header == 32 and unpackAt('>I6', header, 27) > now
    if generation ~= generations[cache] then
      doomed[#doomed + 1] = key
    elseif freshUntil < now and freshUntil ~= 0 and not loading then
      local class = floor(CLASSES_PER_LOG * log(now - freshUntil))
      backupBytes[class] = (backupBytes[class] or 0) + #key + call('STRLEN', key) + RECORD_OVERHEAD
      if class >= doomedClass then doomed[#doomed + 1] = key end
    end
  end
end
if #doomed > 0 then call('UNLINK', unpack(doomed)) end

if lockCursor ~= '' and locks > 0 then
  local page = call('HSCAN', state, lockCursor, 'MATCH', 'k*', 'COUNT', '500')
  lockCursor = page[1] == '0' and '' or page[1]
  for i = 1, #page[2], 2 do lockHolds(page[2][i], page[2][i + 1]) end
else
  lockCursor = ''
end

local sizes = {}
for class, bytes in pairs(backupBytes) do sizes[#sizes + 1] = pack('>HI6', class, bytes) end
return {pack('>I6BB', now, cleared and 1 or 0, full and 1 or 0), lockCursor, table.concat(sizes)}
