-- Confirms that the plain commands around it reached the server that holds the shard and KEYS.
local fields = {}
--include look
return pack('>I6', now)
