package io.tieredcache.internal.redis;

import java.util.concurrent.CompletableFuture;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.client.protocol.CommandData;
import org.redisson.client.protocol.RedisCommand;
import org.redisson.client.protocol.decoder.ObjectListReplayDecoder;

/** The commands that a node sends. A reply is null, bytes, a number, or a list of those. */
@SuppressWarnings("ImmutableEnumChecker") // Nothing alters a RedisCommand.
enum WireCommand {
  ASKING,
  CLIENT,
  CLUSTER,
  EVAL,
  EVALSHA,
  HDEL,
  HGET,
  INFO,
  MGET,
  SCAN,
  SET;

  private final RedisCommand<?> command =
      new RedisCommand<>(name(), new ObjectListReplayDecoder<>());

  /** Returns a call of this command, which holds its result once it is answered. */
  CommandData<?, Object> with(Object... words) {
    return new CommandData<>(new CompletableFuture<>(), ByteArrayCodec.INSTANCE, command, words);
  }
}
