-- Opens a shard for one socket (see Session.java): starts an epoch if the shard has none, and a term
-- if this server may lack changes. Returns the binding for the other scripts, and the process.
-- KEYS: the shard; on a node's first visit also an unused key, on which to try the commands.
-- ARGV: the packed facts; the server's replication id and run id, or '' where INFO does not tell
-- them; the process that this socket last found, if it is known to be the same one still.
local _, knownTerm, knownNumber, clientId, socketAge, wasBound, wasReplica, checksInterpreter =
  struct.unpack('>I6I6I6I6I6BBB', ARGV[1])
local replicationId, runId, formerProcess = ARGV[2], ARGV[3], ARGV[4]
local publish, channel = '', ''
local UNWATCHED_MILLIS, TRAVEL_MILLIS = 1800000, 2000

--include probe
local refused = KEYS[2] and refusedCommands(KEYS[2]) or {}
if #refused > 0 then
  return redis.error_reply('REFUSED scripts may not call ' .. table.concat(refused, ', '))
end

-- The address of a Lua function differs between processes, unless the system does not randomize
-- it. SCRIPT FLUSH changes it too.
local interpreter = tostring(redis.call)
local process = redis.sha1hex(interpreter)
local serverField, server = 'primary', replicationId
if server == '' then serverField, server = 'process', process end
local fields = {'process', 'run', 'sweepAt', 'client'}
--include head
local storedServer, storedProcess, storedRun, sweepAt = stored[2], stored[3], stored[4], stored[5]

-- A full Redis refuses only a script's first write, and never a deletion.
call('HDEL', state, '')

local hasTime = redis.pcall('TIME').err and 0 or 1
if hasTime == 0 then
  call('HSETNX', state, serverField, server)
  if type(redis.pcall('PEXPIREAT', state, END_OF_TIME)) == 'table' then
    return redis.error_reply('REFUSED scripts may call neither TIME nor PEXPIREAT')
  end
end
--include clock
--include write
--include epoch

-- A process numbers its clients upwards, so a higher id from before this socket is another's.
local highestId, highestAt = 0, 0
if stored[6] then highestId, highestAt = unpackAt('>I6I6', stored[6]) end
local idWentBack = clientId > 0 and clientId <= highestId and highestAt < now - socketAge - TRAVEL_MILLIS

-- Returns whether this server holds all that the one named in the hash held.
local function isSameServer()
  if idWentBack then return false end
  if storedServer == server then return true end
  if replicationId == '' then return storedProcess == formerProcess end
  if not storedServer then return storedProcess == process end
  -- A primary takes a new replication id for its first replica or snapshot client, and an hour
  -- after its last. One that was a replica meanwhile shows that, but only for that hour.
  return storedRun == runId and wasReplica == 0
    and sweepAt and now - unpackAt('>I6', sweepAt) < UNWATCHED_MILLIS
end

local isSame = stored[1] and isSameServer()
if not stored[1] then
  startEpoch()
elseif isSame then
  if term == knownTerm and latest < knownNumber then startEpoch() end
elseif wasBound == 1 and term == knownTerm and (storedProcess == process or checksInterpreter == 0) then
  -- No script could notice this change of data, so the lost numbers may have been given out again.
  startEpoch()
else
  -- This server may lack the old one's last changes. Nodes trust it again after a replay.
  local lineage = pack('>I6I6I6', now, term, latest)
  term = newTerm()
  saveHead('term', lineage, 'unverified', '1')
end
call('HSET', state, serverField, server, 'process', process)
if runId ~= '' then call('HSET', state, 'run', runId) end
if clientId > (isSame and highestId or 0) then
  call('HSET', state, 'client', pack('>I6I6', clientId, now))
elseif not isSame then
  call('HDEL', state, 'client')
end

if checksInterpreter == 0 then interpreter = '' end
return {
  pack('>BBc0Bc0Bc0', hasTime, #serverField, serverField, #server, server, #interpreter, interpreter),
  process}
