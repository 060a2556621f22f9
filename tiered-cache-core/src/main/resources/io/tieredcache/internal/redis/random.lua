-- No two draws have the same seed: those of one run differ in `draw`, and each run that draws also
-- changes the term or the number.
local function randomId(draw)
  local seed = state .. ARGV[1] .. pack('>I6I6I6I4', now, term or 0, latest or 0, draw)
  return tonumber(redis.sha1hex(seed):sub(1, 11), 16) + 1
end
