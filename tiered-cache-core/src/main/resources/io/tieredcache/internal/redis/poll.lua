-- Returns a shard's state (see ShardState.java) and its log after a node's place.
-- ARGV: the binding; the place, and whether the node has given up on that place's term.
local fields = {}
--include look
--include write
--include epoch
local REPLY_BYTES, REPLY_ENTRIES = 262144, 2000
local seenTerm, seen, givenUp = unpackAt('>I6I6B', ARGV[2])

if seenTerm == term and (givenUp == 1 or seen > latest) then startEpoch() end

local more = call('HMGET', state, 'term', 'unverified', 'checkpoint', 'checkpointAt', 'sweepAt', 'sweepSoon',
  'sweeper')
local since, previousTerm, survived = unpackAt('>I6I6I6', more[1])
local sweepDue = unpackAt('>I6', more[5]) <= now or (more[6] and not more[7])

local start = -1
if seenTerm == term then
  start = seen
elseif seenTerm == previousTerm and previousTerm ~= 0 then
  start = math.min(seen, survived)
end
if start + 1 < oldest then start = -1 end

local reply = {
  pack('>I6BI6I6I6I6I6BI6BI6', now, sweepDue and 1 or 0, term, latest, math.max(0, now - since),
    previousTerm, survived, more[2] and 0 or 1, math.max(0, now - unpackAt('>I6', more[4])),
    locks > 0 and 1 or 0, start + 1),
  more[3] or ''}
if start >= 0 then
  local bytes = 0
  for number = start + 1, math.min(latest, start + REPLY_ENTRIES) do
    local entry = call('HGET', state, pack($ENTRY_FIELD, number)) or ''
    reply[#reply + 1] = entry
    bytes = bytes + #entry
    if bytes > REPLY_BYTES then break end
  end
end
return reply
