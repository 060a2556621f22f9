-- Tries each command that the scripts need on an unused key, and returns those that Redis refuses
-- for good.
local function refusedCommands(key)
  local PASSING = {'no such key', 'OOM', 'READONLY', 'NOREPLICAS', 'MISCONF'}
  local refused = {}
  for _, words in ipairs({
    {'MGET', key}, {'SET', key, '', 'XX'}, {'GETRANGE', key, '0', '0'}, {'SETRANGE', key, '0', ''},
    {'STRLEN', key}, {'PTTL', key}, {'PEXPIRE', key, '1'}, {'RENAME', key, key},
    {'HSET', key, '', ''}, {'HSETNX', key, '', ''}, {'HGET', key, ''}, {'HMGET', key, ''},
    {'HSTRLEN', key, ''}, {'HSCAN', key, '0'}, {'HDEL', key, ''}, {'UNLINK', key}}) do
    local reply = redis.pcall(unpack(words))
    local problem = type(reply) == 'table' and reply.err
    for _, passing in ipairs(PASSING) do
      if problem and problem:find(passing, 1, true) then problem = nil end
    end
    if problem then refused[#refused + 1] = words[1] end
  end
  return refused
end
