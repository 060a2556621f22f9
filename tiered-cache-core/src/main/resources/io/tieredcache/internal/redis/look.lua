-- Starts every script but open.lua, and writes nothing. ARGV[1] is the binding that open.lua gave
-- to this socket. If it no longer holds, the script ends without a reply, and the node opens anew.
local hasTime, serverField, server, interpreter, publish, channel =
  struct.unpack('>BBc0Bc0Bc0ss', ARGV[1])
--include head
if not stored[1] or stored[2] ~= server then return end
-- A proxy can lead an open socket to another process, whose copy of the hash looks the same.
if interpreter ~= '' and interpreter ~= tostring(call) then return end
--include clock
