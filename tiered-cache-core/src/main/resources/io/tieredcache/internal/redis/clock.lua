-- Reads the server's clock. Where scripts may not call TIME, open.lua lets the shard's hash
-- expire at END_OF_TIME, so its time to live tells the time.
local now
if hasTime == 1 then
  local time = call('TIME')
  now = time[1] * 1000 + time[2] / 1000
  now = now - now % 1
else
  local left = call('PTTL', state)
  if left < 0 then return end
  now = END_OF_TIME - left
end
