-- Returns a cursor and a page of the keys that match a pattern, from the server that has KEYS[1].
local page = redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', '1000')
table.insert(page[2], 1, page[1])
return page[2]
