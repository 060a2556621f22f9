-- The part of batch.lua that runs its writes, in their order, and logs those that are changes.
beforeWriting()
local entry, logged, char = {writer}, 1, string.char
local lastRecord, lastUpload = 2 + caches, 1 + writes + leases
local changed, searched = nil, 1

-- Removals wait for one call at the end. The table is both a list and a set of their keys.
local removed, removals = {}, 0

for i = 1, writes do
  local key, status, op, condition, marker, cache, token, millis, keep = keys[i + 1], $DONE
  op, condition, marker, cache, token, millis, keep, at = unpackAt('>BBBHI6I6I6', request, at)
  if removed[key] and not (op == $REMOVE and condition == $ALWAYS) then
    call('UNLINK', unpack(removed))
    removed, removals = {}, 0
  end
  local record, upload, returned
  if op == $PUT then
    lastRecord = lastRecord + 1
    record = args[lastRecord]
  elseif op == $PUT_UPLOADED then
    lastUpload = lastUpload + 1
    upload = keys[lastUpload]
  end

  -- The old record's header, and the checksum that its body starts with.
  local start, oldWrittenAt, freshUntil, holder, heldUntil, bodyAt
  local isFencedFill = condition == $IF_UNCHANGED and marker == $NO_CHANGE
  if condition == $IF_LEASE or condition == $IF_VERSION or op == $EXPIRE or isFencedFill then
    start = redis.pcall('GETRANGE', key, '0', '$LAST_CHECKSUM_BYTE')
    oldWrittenAt, freshUntil, holder, heldUntil, bodyAt = parse(start, generations[cache])
  end

  if condition == $ALWAYS then
    if op == $LOCK and late then status = $AGAIN end
  elseif not trusted and op ~= $RENEW and op ~= $RELEASE then
    status = $UNTRUSTED
  elseif late and marker ~= $NO_CHANGE then
    status = $AGAIN
  elseif condition == $IF_LEASE then
    if holder ~= token then status = $REFUSED end
  elseif condition == $IF_VERSION then
    if not (oldWrittenAt and freshUntil > now and #start >= bodyAt + 3
        and oldWrittenAt % 65536 * 4294967296 + unpackAt('>I4', start, bodyAt) == token) then
      status = $REFUSED
    end
  elseif condition == $IF_FITS_REPLY then
    returned = redis.pcall('GETRANGE', key, '0', '$MAX_RETURNED_BYTES')
    if not parse(returned, generations[cache]) then returned = '' end
    if #returned > $MAX_RETURNED_BYTES then status, returned = $REFUSED, nil end
  elseif isFencedFill and (
      oldWrittenAt and (freshUntil > now and #start >= bodyAt or holder ~= 0 and heldUntil > now)
      or locks > 0 and (call('HGET', state, $LOCK_PREFIX .. key)
        or call('HGET', state, $LOCK_PREFIX .. fields[cache]:sub(2)))) then
    -- A lock counts even if it has run out, because the log does not tell of its end yet.
    status = $REFUSED
  else
    -- The token is the number up to which the node has found the key unchanged. It is the same for
    -- the whole batch, or beyond the log if the node knows of a change already or cannot tell.
    if changed == nil and token <= latest then
--include changes
      changed = namesAfter(token)
    end
    if changed then
      for name = searched + 2, logged, 2 do changed[entry[name]] = true end
      searched = logged
    end
    if token == $KNOWN_CHANGE or changed and (changed[key] or changed[fields[cache]:sub(2)]) then
      status = isFencedFill and $REFUSED or $OVERTAKEN
    elseif token > latest or not changed then
      status = $REFUSED
    end
  end

  if status == $OVERTAKEN then
    -- The other writer may have been the earlier one at the origin, so neither value can stay.
    call('UNLINK', key)
    marker = $INVALIDATED
  elseif status ~= $DONE then
    marker = $NO_CHANGE
  elseif record or upload then
    -- A value that was stored under a lock would outlive the commit of an owner that dies. A lock
    -- that has run out still refuses a fenced put, because the log does not tell of its end yet.
    local locked = false
    if locks > 0 then
      local owners = call('HMGET', state, $LOCK_PREFIX .. key, $LOCK_PREFIX .. fields[cache]:sub(2))
      owners = (owners[1] or '') .. (owners[2] or '')
      for from = 7, #owners, 12 do
        locked = locked or condition == $IF_UNCHANGED or unpackAt('>I6', owners, from) > now
      end
    end
    if full then
      status = $FULL
    elseif locked then
      status = $LOCKED
    elseif late and condition == $ALWAYS then
      -- Its caller may have given up, and made another change since.
      status = $AGAIN
    else
      local header = (restamps or upload)
        and pack($RECORD, $RECORD_VERSION, generations[cache], writtenAt, writtenAt + millis, 0)
      if record then
        if header then record = header .. record:sub($RECORD_HEADER_BYTES + 1) end
        call('SET', key, record, 'PX', lifeText(millis + keep))
      elseif redis.pcall('RENAME', upload, key).err then
        -- Redis had no room for the upload.
        status = $FULL
      else
        call('SETRANGE', key, '0', header)
        call('PEXPIRE', key, lifeText(millis + keep))
      end
    end
    -- See Command.Put.removesIfNotStored.
    if status ~= $DONE and condition ~= $ALWAYS and marker > $INVALIDATED then
      marker = $NO_CHANGE
    elseif status ~= $DONE then
      call('UNLINK', key)
      marker = math.min(marker, $INVALIDATED)
    end
  elseif op == $REMOVE then
    removals = removals + 1
    removed[removals], removed[key] = key, true
  elseif op == $RENEW then
    call('SETRANGE', key, '$LEASED_UNTIL_AT', pack('>I6', now + millis))
    if call('PTTL', key) < $LEASE_TOKEN_MILLIS then call('PEXPIRE', key, '$LEASE_TOKEN_MILLIS') end
  elseif op == $RELEASE or op == $EXPIRE or op == $RETIME then
    if not oldWrittenAt or #start < bodyAt then
      call('UNLINK', key)
    else
      if bodyAt > $LEASED_HEADER_BYTES then
        local backOffUntil = op == $RELEASE and now + millis or 0
        call('SETRANGE', key, '$RECORD_HEADER_BYTES', pack($LEASE, 0, backOffUntil))
      end
      if op ~= $RELEASE then
        local expiry = op == $RETIME and now + millis or math.min(now, freshUntil)
        call('SETRANGE', key, '$FRESH_UNTIL_AT', pack('>I6', expiry))
      end
      if op == $RETIME then call('PEXPIRE', key, lifeText(millis + keep)) end
    end
  else
    if op == $LOCK or op == $UNLOCK then
      local field, owners = $LOCK_PREFIX .. key, ''
      local before = call('HGET', state, field) or ''
      for from = 1, #before, 12 do
        local owner, heldUntil = unpackAt('>I6I6', before, from)
        if owner ~= token and heldUntil > now then owners = owners .. before:sub(from, from + 11) end
      end
      if op == $LOCK then owners = owners .. pack('>I6I6', token, now + millis) end
      if owners ~= '' then
        locks = locks + call('HSET', state, field, owners)
      else
        locks = locks - call('HDEL', state, field)
      end
    end
    if key == fields[cache]:sub(2) then
--include random
      generations[cache], restamps = randomId(i), true
      call('HSET', state, fields[cache], pack('>I6', generations[cache]), 'sweepSoon', '1')
    else
      call('UNLINK', key)
    end
  end

  if marker ~= $NO_CHANGE then
    entry[logged + 1], entry[logged + 2], logged = char(marker), key, logged + 2
  end
  if upload and status ~= $DONE then call('UNLINK', upload) end
  statuses[i] = returned and status .. pack('>I4', #returned) .. returned or status
end

if removals > 0 then call('UNLINK', unpack(removed)) end
if logged > 1 then
  receivers = appendLog(table.concat(entry), changedCaches)
  number = latest
end
