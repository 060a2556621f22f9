-- Runs a batch of commands (see BatchScript.java) and gives its changes one number.
-- KEYS: the shard; each write's record; each lease's record; the uploads.
-- ARGV: the binding; the packed commands; the field of each cache's generation; the record of each
-- put; for an import, the expected and the next checkpoint.
-- A script makes its functions anew on each run, so the rare ones are made where they are needed.
local request = ARGV[2]
local writer, trustedTerm, builtAt, builtUntil, notAfter, carryAfter, purpose, writes, leases,
  caches, changedCaches, at = struct.unpack('>c6I6I6I6I6I6BHHHH', request)
local fields = {unpack(ARGV, 3, 2 + caches)}
--include look
local keys, args, REPLY_HEAD = KEYS, ARGV, '>I6I6I6I6I6I4I4'
local late, trusted = now > notAfter, trustedTerm == term

if purpose ~= $CALLS
    and not (trusted and (call('HGET', state, 'checkpoint') or '') == args[#args - 1]) then
  return pack(REPLY_HEAD, now, term, latest, 0, 0, 0, 0) .. $REFUSED
end

-- The node has built each record with the time and the generation that it expected. Only if it was
-- wrong is the header replaced here, since Lua hashes every byte of a new string.
local writtenAt = builtAt <= now and now <= builtUntil and builtAt or now
local restamps = writtenAt ~= builtAt
local generations = {}
for cache = 1, caches do
  local assumed
  assumed, at = unpackAt('>I6', request, at)
  generations[cache] = stored[cache + 2] and unpackAt('>I6', stored[cache + 2]) or epoch
  restamps = restamps or generations[cache] ~= assumed
end

local reply, statuses, number, receivers, latestBefore = {''}, {}, 0, 0, latest
if writes + leases > 0 or purpose ~= $CALLS then
--include write

  -- Returns a valid record's write time, expiry, lease token, lease end and where its body starts.
  local function parse(record, generation)
    if type(record) ~= 'string' or #record < $RECORD_HEADER_BYTES then return end
    local version, ownGeneration, writtenAt, freshUntil, leased, at = unpackAt($RECORD, record)
    if version ~= $RECORD_VERSION or ownGeneration ~= generation then return end
    if leased ~= 1 then return writtenAt, freshUntil, 0, 0, at end
    if #record >= $LEASED_HEADER_BYTES then
      return writtenAt, freshUntil, unpackAt($LEASE, record, at)
    end
  end

  local function lifeText(millis)
    return millis >= $FOREVER and '$FOREVER' or string.format('%d', math.max(1, millis))
  end

  if writes > 0 or purpose ~= $CALLS then
--include writes
  end
  if leases > 0 then
--include leases
  end
end

if trusted and carryAfter < latestBefore and carryAfter + 1 >= oldest then
  local CARRIED_ENTRIES, CARRIED_BYTES, bytes = 16, 16384, 0
  for lacking = carryAfter + 1, math.min(latestBefore, carryAfter + CARRIED_ENTRIES) do
    local entry = call('HGET', state, pack($ENTRY_FIELD, lacking)) or ''
    bytes = bytes + #entry
    if bytes > CARRIED_BYTES then break end
    reply[#reply + 1] = entry
  end
end

if purpose ~= $CALLS then
  statuses = {$DONE}
  if args[#args] ~= args[#args - 1] then
    call('HSET', state, 'checkpoint', args[#args], 'checkpointAt', pack('>I6', now))
  end
  if purpose == $IMPORT_AND_VERIFY then call('HDEL', state, 'unverified') end
end
for cache = 1, caches do statuses[#statuses + 1] = pack('>I6', generations[cache]) end
reply[1] = pack(REPLY_HEAD, now, term, latest, number, writtenAt, receivers, locks)
  .. table.concat(statuses)
return reply
