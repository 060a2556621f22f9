-- Returns the set of names that the log has after a number; or false if that stretch is long,
-- damaged or gone.
local function namesAfter(number)
  local MAX_BYTES, BYTES_PER_ENTRY = 65536, 256
  local names, bytes = {}, 0
  for later = number + 1, latest do
    local entry = call('HGET', state, pack($ENTRY_FIELD, later))
    if not entry or (entry:byte(7) or 0) < $INVALIDATED then return false end
    bytes = bytes + #entry + BYTES_PER_ENTRY
    if bytes > MAX_BYTES then return false end
    for name in entry:sub(7):gmatch('[^\$INVALIDATED-\$SUMMARY]+') do names[name] = true end
  end
  return names
end
