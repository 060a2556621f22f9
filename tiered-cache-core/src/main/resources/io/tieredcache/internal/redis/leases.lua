-- The part of batch.lua that reads records, and leases those that are missing or due.
local REPLY_BYTES, READS_AT_ONCE = 1048576, 16
local leased = {}

local function isLocked(name)
--include locks
  local owners = call('HGET', state, $LOCK_PREFIX .. name)
  return owners and lockHolds($LOCK_PREFIX .. name, owners)
end

local function readOrLease(key, record, cache, token, margin, respectsBackOff)
  local generation = generations[cache]
  record = leased[key] or record
  if record and (#record < $RECORD_HEADER_BYTES or record:byte() ~= $RECORD_VERSION) then
    -- This is no record at all. As a fresh one with a corrupt body, it will be counted.
    record = pack($RECORD, $RECORD_VERSION, generation, now, now + 1, 0) .. '?'
  end
  local writtenAt, freshUntil, holder, heldUntil, bodyAt = parse(record, generation)
  if holder == token and #record < bodyAt then
    -- A plain SET has made this lease, without a look at the locks.
    beforeWriting()
    call('UNLINK', key)
    writtenAt = nil
  end
  if not writtenAt then
    record, writtenAt, freshUntil, heldUntil, bodyAt = '', 0, 0, 0, 1
  elseif freshUntil + margin > now and #record >= bodyAt then
    return $DONE, record
  end
  if heldUntil > now and (holder ~= 0 or respectsBackOff) then return $DONE, record end
  if late then return $AGAIN, '' end
  if locks > 0 and (isLocked(key) or isLocked(fields[cache]:sub(2))) then return $LOCKED, record end
  beforeWriting()
  if full then return $FULL, record end
  local life = record == '' and 0 or call('PTTL', key)
  record = pack($RECORD, $RECORD_VERSION, generation, writtenAt, freshUntil, 1)
    .. pack($LEASE, token, now + $LEASE_MILLIS) .. record:sub(bodyAt)
  call('SET', key, record, 'PX', lifeText(math.max(life, $LEASE_TOKEN_MILLIS)))
  leased[key] = record
  return $DONE, record
end

local replyBytes, lastKey = 0, 1 + writes + leases
for first = writes + 2, lastKey, READS_AT_ONCE do
  local last = math.min(first + READS_AT_ONCE - 1, lastKey)
  local records = trusted and replyBytes < REPLY_BYTES and call('MGET', unpack(keys, first, last))
  for i = first, last do
    local status, record = trusted and $AGAIN or $UNTRUSTED, ''
    if records then
      local cache, token, margin, kind
      cache, token, margin, kind, at = unpackAt('>HI6i6B', request, at)
      record = records[i - first + 1]
      if kind < $CLAIM then
        status, record =
          readOrLease(keys[i], record, cache, token, margin, kind == $LEASE_AFTER_BACK_OFF)
      else
--include claim
        local life, keep, body = token, margin
        body, at = unpackAt('>I4c0', request, at)
        status, record =
          claimToken(keys[i], record, cache, life, keep, body, kind == $CLAIM_AND_PROLONG)
      end
      replyBytes = replyBytes + #record
    end
    statuses[i - 1], reply[i - writes] = status, record
  end
end
