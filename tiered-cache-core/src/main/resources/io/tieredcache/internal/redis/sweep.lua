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

-- This loop sets the pace of a sweep. A small record is read whole, which saves asking for its size.
local SMALL_BYTES, LAST_SMALL_BYTE = 256, '255'
local keys, try, find, log = KEYS, redis.pcall, string.find, math.log
local backupBytes, doomed, doomedCount = {}, {}, 0
local generations, prefix, current = {}, nil, nil
for i = 2, #keys do
  local key = keys[i]
  if not prefix or find(key, prefix, 1, true) ~= 1 then
    local cacheEnd = find(key, ':', #state + 2, true)
    prefix = cacheEnd and key:sub(1, cacheEnd)
    if prefix and not generations[prefix] then
      local packed = call('HGET', state, $GENERATION_PREFIX .. prefix:sub(1, -2))
      generations[prefix] = packed and unpackAt('>I6', packed) or epoch
    end
    current = generations[prefix]
  end
  local start = prefix and try('GETRANGE', key, '0', LAST_SMALL_BYTE)
  -- An error, for a key of another type, is an empty table.
  local size = start and #start or 0
  if size >= $RECORD_HEADER_BYTES then
    local version, generation, _, freshUntil, leased = unpackAt($RECORD, start)
    local isDoomed = generation ~= current
    if version == $RECORD_VERSION and not isDoomed and freshUntil < now and freshUntil ~= 0
        and not (leased == 1 and size >= $LEASED_HEADER_BYTES
          and unpackAt('>I6', start, $LEASED_UNTIL_AT + 1) > now) then
      local class = CLASSES_PER_LOG * log(now - freshUntil)
      class = class - class % 1
      if size == SMALL_BYTES then size = call('STRLEN', key) end
      backupBytes[class] = (backupBytes[class] or 0) + #key + size + RECORD_OVERHEAD
      isDoomed = class >= doomedClass
    end
    if version == $RECORD_VERSION and isDoomed then
      doomedCount = doomedCount + 1
      doomed[doomedCount] = key
    end
  end
end
if doomedCount > 0 then call('UNLINK', unpack(doomed)) end

if lockCursor ~= '' and locks > 0 then
  local page = call('HSCAN', state, lockCursor, 'MATCH', $LOCK_PREFIX .. '*', 'COUNT', '500')
  lockCursor = page[1] == '0' and '' or page[1]
  for i = 1, #page[2], 2 do lockHolds(page[2][i], page[2][i + 1]) end
else
  lockCursor = ''
end

local sizes = {}
for class, bytes in pairs(backupBytes) do sizes[#sizes + 1] = pack('>HI6', class, bytes) end
return {pack('>I6BB', now, cleared and 1 or 0, full and 1 or 0), lockCursor, table.concat(sizes)}
