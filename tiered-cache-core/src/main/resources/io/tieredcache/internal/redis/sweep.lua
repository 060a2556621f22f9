-- One step of a sweep: frees records of old epochs and generations, backups that expired too long
-- ago, and dead owners' locks. One node sweeps a shard at a time.
-- ARGV: the node; the cursors of records and of locks ('' when done); the records' pattern; the age
-- past which backups go; and, to end the sweep instead, the pause until the next.
local fields = {'sweeper', 'sweepAt'}
--include shard
local CLAIM_MILLIS = 10000
local node, records, lockCursor, maxAge = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[5])

local claimed = stored[3] and stored[4] and unpackAt('>I6', stored[4]) > now
if claimed and stored[3] ~= node then return {} end
beforeWriting()
if ARGV[6] then
  call('HDEL', state, 'sweeper')
  call('HSET', state, 'sweepAt', pack('>I6', now + ARGV[6]))
  return {}
end
if not claimed then call('HDEL', state, 'sweepSoon') end
call('HSET', state, 'sweeper', node, 'sweepAt', pack('>I6', now + CLAIM_MILLIS))

local function nextCursor(page) return page[1] == '0' and '' or page[1] end

local expiredBytes = {}
if records ~= '' then
  local page, generations = call('SCAN', records, 'MATCH', ARGV[4], 'COUNT', '500'), {}
  records = nextCursor(page)
  for _, key in ipairs(page[2]) do
    local cacheEnd = string.find(key, ':', #state + 2, true)
    local header = cacheEnd and redis.pcall('GETRANGE', key, '0', '31')
    if type(header) == 'string' and #header >= 20 and string.byte(header) == 1 then
      local cache = string.sub(key, 1, cacheEnd - 1)
      if not generations[cache] then
        local packed = call('HGET', state, 'g' .. cache)
        generations[cache] = packed and unpackAt('>I6', packed) or epoch
      end
      local _, generation, _, freshUntil, leased = unpackAt('>BI6I6I6B', header)
      local loading = leased == 1 and #header == 32 and unpackAt('>I6', header, 27) > now
      local age = (loading or freshUntil == 0) and 0 or now - freshUntil
      if generation ~= generations[cache] or age >= maxAge then
        call('UNLINK', key)
      elseif age > 0 then
        local class = math.floor(8 * math.log(age) / math.log(2))
        expiredBytes[class] = (expiredBytes[class] or 0) + #key + call('STRLEN', key)
      end
    end
  end
end

if lockCursor ~= '' and locks > 0 then
  local page = call('HSCAN', state, lockCursor, 'MATCH', 'k*', 'COUNT', '500')
  lockCursor = nextCursor(page)
  for i = 1, #page[2], 2 do lockHolds(page[2][i], page[2][i + 1]) end
else
  lockCursor = ''
end

local sizes = {}
for class, bytes in pairs(expiredBytes) do sizes[#sizes + 1] = pack('>HI6', class, bytes) end
return {records, lockCursor, table.concat(sizes)}
