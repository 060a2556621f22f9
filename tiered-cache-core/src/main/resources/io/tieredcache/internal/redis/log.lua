-- Writes the head and the log of a shard whose head has been read.
local function saveHead(...)
  call('HSET', state, $HEAD_FIELD,
    pack($HEAD, $HEAD_VERSION, epoch, term, latest, oldest, logBytes, locks), ...)
end

-- Numbers a batch of changes. An entry is its writer's id, then a marker and a key for each change.
-- The first `changedCaches` of `fields` name the caches that it concerns.
-- Returns how many sockets the entry was sent to.
local function appendLog(entry, changedCaches)
  local LOG_BYTES, ENTRY_OVERHEAD, LARGE_ENTRY_BYTES, LARGE_SHARE_BYTES = 4194304, 64, 2048, 3145728
  local MESSAGE_BYTES, TRIM_BYTES = 8192, 4096
  latest = latest + 1
  logBytes = logBytes + #entry + ENTRY_OVERHEAD

  -- A bulk change must not push other caches' entries out of the log. So large entries have a share
  -- of it, and wait in a queue; past that share the oldest shrinks to the names of its caches.
  if changedCaches and #entry > LARGE_ENTRY_BYTES then
    local queue = call('HGET', state, 'large')
    local first, last, bytes = 1, 0, 0
    if queue then first, last, bytes = unpackAt('>I6I6I4', queue) end
    local summary = entry:sub(1, 6)
    for i = 1, changedCaches do summary = summary .. string.char($SUMMARY) .. fields[i]:sub(2) end
    last, bytes = last + 1, bytes + #entry
    while bytes > LARGE_SHARE_BYTES and first < last do
      local itemField = pack('>c1I6', 'q', first)
      local item = call('HGET', state, itemField)
      local number, size, summaryAt = unpackAt('>I6I4', item)
      if number >= oldest then
        call('HSET', state, pack($ENTRY_FIELD, number), item:sub(summaryAt))
        logBytes = logBytes - size + #item - summaryAt + 1
      end
      call('HDEL', state, itemField)
      first, bytes = first + 1, bytes - size
    end
    call('HSET', state, 'large', pack('>I6I6I4', first, last, bytes),
      pack('>c1I6', 'q', last), pack('>I6I4', latest, #entry) .. summary)
  end

  -- A call costs more than the bytes of a small entry, so several of those go at once.
  while logBytes > LOG_BYTES and oldest < latest do
    local count = math.ceil(TRIM_BYTES * (latest - oldest) / logBytes)
    local names = {}
    for i = 1, math.min(count, latest - oldest) do names[i] = pack($ENTRY_FIELD, oldest + i - 1) end
    if #names == 1 then
      logBytes = logBytes - call('HSTRLEN', state, names[1])
    else
      for _, old in ipairs(call('HMGET', state, unpack(names))) do logBytes = logBytes - #(old or '') end
    end
    call('HDEL', state, unpack(names))
    logBytes, oldest = logBytes - #names * ENTRY_OVERHEAD, oldest + #names
  end
  saveHead(pack($ENTRY_FIELD, latest), entry)

  -- Messages share a socket with the replies, so a bulk change must not clog it.
  if publish == '' or #entry > MESSAGE_BYTES then return 0 end
  return tonumber(redis.pcall(publish, channel, pack('>I6I6', term, latest) .. entry)) or 0
end
