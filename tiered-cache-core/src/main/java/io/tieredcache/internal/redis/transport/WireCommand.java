package io.tieredcache.internal.redis.transport;

import io.netty.buffer.Unpooled;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.client.protocol.CommandData;
import org.redisson.client.protocol.RedisCommand;
import org.redisson.client.protocol.decoder.ObjectListReplayDecoder;

/** One Redis command, which is sent once and then holds its result or its error. */
public final class WireCommand {

  /** The commands that a node sends. */
  @SuppressWarnings("ImmutableEnumChecker") // Nothing alters a RedisCommand.
  public enum Verb {
    ASKING,
    CLIENT,
    CLUSTER,
    EVAL,
    EVALSHA,
    GETRANGE,
    HDEL,
    HELLO,
    HGET,
    HMGET,
    INFO,
    MGET,
    PTTL,
    PUBLISH,
    SCAN,
    SET,
    SPUBLISH,
    SSUBSCRIBE,
    STRLEN,
    SUBSCRIBE,
    TIME;

    private final RedisCommand<?> command =
        new RedisCommand<>(name(), new ObjectListReplayDecoder<>());

    /** Returns a command with these words, which are bytes, text or numbers. */
    public WireCommand with(Object... words) {
      return new WireCommand(
          new CommandData<>(new CompletableFuture<>(), ByteArrayCodec.INSTANCE, command, words));
    }
  }

  final CommandData<?, Object> data;

  private WireCommand(CommandData<?, Object> data) {
    this.data = data;
  }

  /** Returns one word of two parts, without copying them. */
  public static Object join(byte[] first, byte[] second) {
    return Unpooled.wrappedBuffer(first, second);
  }

  /** Returns why Redis refused the answered command, or null if it did not. */
  public @Nullable Throwable error() {
    return data.isSuccess() ? null : data.cause();
  }

  /** Returns bytes, a number or a list of those; or null for no value or after an error. */
  public @Nullable Object result() {
    return data.isSuccess() ? data.getPromise().join() : null;
  }
}
