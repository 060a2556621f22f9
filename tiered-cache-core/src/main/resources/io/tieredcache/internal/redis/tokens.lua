-- Finds the tags of some records (see TagSection.java), and returns them, and then their records.
-- KEYS: the records. ARGV: the prefix of the tags' keys.
-- It may leave tags out, to bound its time. The node then asks for those itself.
local MAX_TAGS, LAST_BYTE_AT_FIRST = 2000, '255'
local call, unpackAt = redis.call, struct.unpack
local reply, names, seen, tags, prefix = {}, {}, {}, 0, ARGV[1]

for _, key in ipairs(KEYS) do
  -- An error, for a key of another type, is an empty table.
  local start = redis.pcall('GETRANGE', key, '0', LAST_BYTE_AT_FIRST)
  local at = $BODY_HEADER_BYTES + $RECORD_HEADER_BYTES
  if #start > at and start:byte($RECORD_HEADER_BYTES) == 1 then
    at = $BODY_HEADER_BYTES + $LEASED_HEADER_BYTES
  end
  if #start >= at + $TAG_SECTION_HEADER_BYTES and start:byte(at) >= $TAGGED_VALUE then
    local last = at + 4 + unpackAt('>I4', start, at + 1)
    if last > #start then start = call('GETRANGE', key, '0', last - 1) end
    at, last = at + $TAG_SECTION_HEADER_BYTES + 1, math.min(last, #start)
    while at + 7 < last and tags < MAX_TAGS do
      local size, from = unpackAt('>H', start, at + 6)
      local tag = start:sub(from, from + size - 1)
      at, tags = from + size, tags + 1
      if not seen[tag] then
        seen[tag], reply[#reply + 1], names[#names + 1] = true, tag, prefix .. tag
      end
    end
  end
  if tags == MAX_TAGS then break end
end

if #names > 0 then
  for i, record in ipairs(call('MGET', unpack(names))) do reply[#names + i] = record or '' end
end
return reply
