-- Runs a batch of operations (see Op.java) and gives its changes one number.
-- KEYS: the shard; each write's record; each read's record; the uploads.
-- ARGV: the binding; the packed operations; for an import, the expected and the next checkpoint;
-- then the field of each cache's generation.
-- Lua hashes every byte of a string, so a large record never enters it: a plain SET has uploaded
-- it under another name. Reads that ask for no lease are not here at all, but in a plain MGET.
local fields = {unpack(ARGV, 5)}
--include look
--include write
--include locks
local WRITE, RENEW, RELEASE, RETIME, LOCK = 1, 2, 3, 4, 5
local IF_LEASE, IF_VERSION, IF_RESTED, IF_UNCHANGED = 1, 2, 3, 4
local DONE, REFUSED, FULL, LOCKED, AGAIN, UNTRUSTED = '\0', '\1', '\2', '\3', '\4', '\5'
local NO_CHANGE, INVALIDATED = 0, 248
local RECORD, LEASED_RECORD = '>BI6I6I6B', '>BI6I6I6BI6I6'
-- A lease's token outlives the lease, so that a slow load still lands if nobody took over.
local LEASE_MILLIS, TOKEN_MILLIS = 3000, 60000
local CENTURY = 3155760000000
local REPLY_BYTES, READS_AT_ONCE = 1048576, 16

local request = ARGV[2]
local writer, trustedTerm, notAfter, importing, writes, reads, changedCaches, at =
  unpackAt('>c6I6I6BHHH', request)
local late, trusted = now > notAfter, trustedTerm == term

if importing > 0 and not (trusted and (call('HGET', state, 'checkpoint') or '') == ARGV[3]) then
  return {pack('>I6I6I6I6', now, term, latest, 0), REFUSED}
end

local generations = {}
for i = 1, #fields do
  generations[i] = stored[i + 2] and unpackAt('>I6', stored[i + 2]) or epoch
end

-- Returns a valid record's write time, deadline, lease token, lease end and where its body starts.
local function parse(record, cache)
  if type(record) ~= 'string' or #record < 20 then return end
  local version, generation, writtenAt, freshUntil, leased = unpackAt(RECORD, record)
  if version ~= 1 or generation ~= generations[cache] then return end
  if leased ~= 1 then return writtenAt, freshUntil, 0, 0, 21 end
  if #record >= 32 then return writtenAt, freshUntil, unpackAt('>I6I6', record, 21) end
end

local lastMillis, lastText
local function millisText(millis)
  if millis > CENTURY then millis = CENTURY elseif millis < 1 then millis = 1 end
  if millis ~= lastMillis then lastMillis, lastText = millis, string.format('%d', millis) end
  return lastText
end

local function isLocked(key)
  local owners = call('HGET', state, 'k' .. key)
  return owners and lockHolds('k' .. key, owners)
end

local leased = {}
local function read(key, record, condition, cache, token, margin)
  record = leased[key] or record
  if record and (#record < 20 or string.byte(record) ~= 1) then
    -- Not a record at all. Report it as a fresh one with a corrupt body, so that it is counted.
    record = pack(RECORD, 1, generations[cache], now, now + 1, 0) .. '?'
  end
  local writtenAt, freshUntil, holder, heldUntil, bodyAt = parse(record, cache)
  if not writtenAt then
    record, writtenAt, freshUntil, heldUntil, bodyAt = '', 0, 0, 0, 1
  elseif freshUntil + margin > now and #record >= bodyAt then
    return DONE, record
  end
  if heldUntil > now and (holder ~= 0 or condition == IF_RESTED) then return DONE, record end
  if late then return AGAIN, '' end
  if locks > 0 and (isLocked(key) or isLocked(string.sub(fields[cache], 2))) then
    return LOCKED, record
  end
  beforeWriting()
  if full then return FULL, record end
  local life = record == '' and 0 or call('PTTL', key)
  record = pack(LEASED_RECORD, 1, generations[cache], writtenAt, freshUntil, 1, token,
    now + LEASE_MILLIS) .. string.sub(record, bodyAt)
  call('SET', key, record, 'PX', millisText(math.max(life, TOKEN_MILLIS)))
  leased[key] = record
  return DONE, record
end

local statuses, reply, number = {}, {'', '', ''}, 0

-- A script makes its functions anew on each run, so a batch of reads skips these.
if writes > 0 or importing > 0 then
  beforeWriting()
  local entry, logged = {writer}, 1
  local function log(marker, key)
    if marker ~= NO_CHANGE then
      entry[logged + 1], entry[logged + 2] = string.char(marker), key
      logged = logged + 2
    end
  end

--include changes
  -- The number is the same for the whole batch, unless the node knows of a change already.
  local changed, searched = nil, 1
  local function isUnchanged(key, cache, number)
    if number > latest then return false end
    if changed == nil then changed = namesAfter(number) end
    if not changed then return false end
    for i = searched + 2, logged, 2 do changed[entry[i]] = true end
    searched = logged
    return not changed[key] and not changed[fields[cache]:sub(2)]
  end

  local function remove(key, cache, whole)
    if whole then
      generations[cache] = randomId()
      call('HSET', state, fields[cache], pack('>I6', generations[cache]), 'sweepSoon', '1')
    else
      call('UNLINK', key)
    end
  end

  local function setLock(key, owner, holdUntil)
    local field = 'k' .. key
    local before, after = call('HGET', state, field) or '', ''
    for i = 1, #before, 12 do
      local other, otherUntil = unpackAt('>I6I6', before, i)
      if other ~= owner and otherUntil > now then after = after .. string.sub(before, i, i + 11) end
    end
    if holdUntil then after = after .. pack('>I6I6', owner, holdUntil) end
    if after ~= '' then
      locks = locks + call('HSET', state, field, after)
    else
      locks = locks - call('HDEL', state, field)
    end
  end

  -- Returns false if there is no upload: Redis had no room for it.
  local function store(key, header, body, upload, life)
    if not upload then return call('SET', key, header .. body, 'PX', life) end
    if redis.pcall('RENAME', upload, key).err then return false end
    call('SETRANGE', key, '0', header)
    return call('PEXPIRE', key, life)
  end

  local function change(key, op, condition, marker, whole, cache, token, millis, keep, body, upload)
    local header, writtenAt, freshUntil, holder, _, bodyAt
    if condition == IF_LEASE or condition == IF_VERSION or op == RETIME then
      header = redis.pcall('GETRANGE', key, '0', '35')
      writtenAt, freshUntil, holder, _, bodyAt = parse(header, cache)
    end
    if condition ~= 0 then
      if op ~= RENEW and op ~= RELEASE and not trusted then return UNTRUSTED end
      if late and marker ~= NO_CHANGE then return AGAIN end
      if condition == IF_LEASE and holder ~= token then return REFUSED end
      if condition == IF_UNCHANGED and not isUnchanged(key, cache, token) then return REFUSED end
      if condition == IF_VERSION and not (writtenAt and freshUntil > now and #header >= bodyAt + 3
          and writtenAt % 65536 * 4294967296 + unpackAt('>I4', header, bodyAt) == token) then
        return REFUSED
      end
    end

    if op == WRITE then
      local givenUp = late and condition == 0
      if body == '' and not upload then
        remove(key, cache, whole)
      elseif full or givenUp or not store(key, pack(RECORD, 1, generations[cache], now, now + millis, 0),
          body, upload, millisText(millis + keep)) then
        -- A value that cannot be stored, or that its caller may have given up on, only invalidates.
        if condition ~= 0 and marker > INVALIDATED then return FULL end
        call('UNLINK', key)
        log(math.min(marker, INVALIDATED), key)
        return givenUp and not full and AGAIN or FULL
      end
    elseif op == RENEW then
      call('SETRANGE', key, '26', pack('>I6', now + millis))
      if call('PTTL', key) < TOKEN_MILLIS then call('PEXPIRE', key, millisText(TOKEN_MILLIS)) end
    elseif op == RELEASE or op == RETIME then
      if not writtenAt or #header < bodyAt then
        call('UNLINK', key)
      else
        local rest = op == RELEASE and now + millis or 0
        if bodyAt > 21 then call('SETRANGE', key, '20', pack('>I6I6', 0, rest)) end
        if condition == IF_VERSION then
          call('SETRANGE', key, '13', pack('>I6', now + millis))
          call('PEXPIRE', key, millisText(millis + keep))
        elseif op == RETIME then
          call('SETRANGE', key, '13', pack('>I6', math.min(now, freshUntil)))
        end
      end
    else
      if op == LOCK and late then return AGAIN end
      setLock(key, token, op == LOCK and now + millis)
      remove(key, cache, whole)
    end
    log(marker, key)
    return DONE
  end

  for i = 1, writes do
    local op, condition, marker, whole, cache, token, millis, keep, upload, body
    op, condition, marker, whole, cache, token, millis, keep, upload, body, at =
      unpackAt('>BBBBHI6I6I6HI4c0', request, at)
    upload = upload > 0 and KEYS[1 + writes + reads + upload]
    statuses[i] =
      change(KEYS[i + 1], op, condition, marker, whole == 1, cache, token, millis, keep, body, upload)
    if upload and statuses[i] ~= DONE then call('UNLINK', upload) end
  end
  if logged > 1 then
    appendLog(table.concat(entry), changedCaches)
    number = latest
  end
end

local replyBytes, count = 0, 1 + writes + reads
for first = writes + 2, count, READS_AT_ONCE do
  local last = math.min(first + READS_AT_ONCE - 1, count)
  local records = trusted and replyBytes < REPLY_BYTES and call('MGET', unpack(KEYS, first, last))
  for i = first, last do
    local status, record = trusted and AGAIN or UNTRUSTED, ''
    if records then
      local condition, cache, token, margin
      condition, cache, token, margin, at = unpackAt('>BHI6i6', request, at)
      status, record = read(KEYS[i], records[i - first + 1], condition, cache, token, margin)
      replyBytes = replyBytes + #record
    end
    statuses[i - 1], reply[i - writes + 2] = status, record
  end
end

if importing > 0 then
  statuses = {DONE}
  if ARGV[4] ~= ARGV[3] then
    call('HSET', state, 'checkpoint', ARGV[4], 'checkpointAt', pack('>I6', now))
  end
  if importing == 2 then call('HDEL', state, 'unverified') end
end
for i = 1, #generations do generations[i] = pack('>I6', generations[i]) end
reply[1] = pack('>I6I6I6I6', now, term, latest, number)
reply[2], reply[3] = table.concat(statuses), table.concat(generations)
return reply
