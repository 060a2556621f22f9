-- Writes the head and the log of a shard that look.lua has read.
local function saveHead(...)
  call('HSET', state, 'head', pack(HEAD, 1, epoch, term, latest, oldest, logBytes, locks), ...)
end

-- Numbers a batch of changes. An entry is its writer's id, then a marker and a key for each change.
local function appendLog(entry)
  local LOG_BYTES, ENTRY_OVERHEAD = 4194304, 64
  latest = latest + 1
  logBytes = logBytes + #entry + ENTRY_OVERHEAD
  while logBytes > LOG_BYTES and oldest < latest do
    local field = pack('>c1I6', 'l', oldest)
    logBytes = logBytes - call('HSTRLEN', state, field) - ENTRY_OVERHEAD
    call('HDEL', state, field)
    oldest = oldest + 1
  end
  saveHead(pack('>c1I6', 'l', latest), entry)
end
