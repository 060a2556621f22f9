-- The part of leases.lua that returns a key's token, and first stores the given one if it has none.
local function claimToken(key, record, cache, life, keep, body, prolongs)
  local generation = generations[cache]
  record = leased[key] or record
  if locks > 0 and (isLocked(key) or isLocked(fields[cache]:sub(2))) then return $LOCKED, '' end
  beforeWriting()
  local writtenAt, freshUntil, _, _, bodyAt = parse(record, generation)
  if not writtenAt or #record < bodyAt or not (prolongs or freshUntil > now) then
    if full then return $FULL, '' end
    record = pack($RECORD, $RECORD_VERSION, generation, now, now + life, 0) .. body
    call('SET', key, record, 'PX', lifeText(life + keep))
    leased[key] = record
  elseif prolongs then
    if freshUntil < now + life then
      call('SETRANGE', key, '$FRESH_UNTIL_AT', pack('>I6', now + life))
    end
    if call('PTTL', key) < life + keep then call('PEXPIRE', key, lifeText(life + keep)) end
  end
  return $DONE, record
end
