-- Stores what a node says of itself in the field 'n' and its id. The field 'nodes' lists the ids.
-- A node that is new to the list first removes those whose registrations have expired.
-- ARGV: the binding; the node's packed id; its status.
local fields = {}
--include look
local MAX_NODES, KEPT_MILLIS, KEPT_WHEN_FULL_MILLIS = 2000, 86400000, 60000
local id = ARGV[2]

-- A full Redis refuses only a script's first write, and never a deletion.
call('HDEL', state, '')

if call('HSTRLEN', state, 'n' .. id) == 0 then
  local listed, kept = call('HGET', state, 'nodes') or '', {}
  local keptMillis = #listed < MAX_NODES * #id and KEPT_MILLIS or KEPT_WHEN_FULL_MILLIS
  for at = 1, #listed, #id do
    local other = listed:sub(at, at + #id - 1)
    local registration = call('HGET', state, 'n' .. other)
    if registration and unpackAt('>I6', registration) > now - keptMillis then
      kept[#kept + 1] = other
    else
      call('HDEL', state, 'n' .. other)
    end
  end
  if #kept >= MAX_NODES then return pack('>I6', now) end
  call('HSET', state, 'nodes', table.concat(kept) .. id)
end
call('HSET', state, 'n' .. id, pack('>I6', now) .. ARGV[3])
return pack('>I6', now)
