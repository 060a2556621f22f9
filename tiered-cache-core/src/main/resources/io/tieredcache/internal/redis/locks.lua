-- Returns whether a lock, a list of (owner, until), still holds. Its expiry is a numbered change,
-- which fences loads that began while its dead owner may have been committing.
local function lockHolds(field, owners)
  for at = 7, #owners, 12 do
    if unpackAt('>I6', owners, at) > now then return true end
  end
  beforeWriting()
  call('HDEL', state, field)
  locks = locks - 1
  appendLog(pack('>I6B', 0, $UNLOCKED) .. field:sub(2))
  return false
end
