-- Returns the commands that scripts need and may not call, separated by spaces.
-- KEYS: an unused key in the shard's slot.
--include probe
local refused = refusedCommands(KEYS[1])
if redis.pcall('TIME').err and type(redis.pcall('PEXPIREAT', KEYS[1], '1')) == 'table' then
  refused[#refused + 1] = 'TIME'
end
return table.concat(refused, ' ')
