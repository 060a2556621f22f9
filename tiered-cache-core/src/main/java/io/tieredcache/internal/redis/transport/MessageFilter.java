package io.tieredcache.internal.redis.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ReplayingDecoder;
import io.netty.util.Signal;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.redisson.client.handler.CommandDecoder;

/**
 * Takes published messages out of a socket's replies. With RESP3 both can share one socket, but
 * Redisson's decoder would take a message for the reply to a command. No reply overtakes a message,
 * and a message overtakes only the replies of a pipeline that it arrives in the middle of.
 */
final class MessageFilter extends ReplayingDecoder<Void> {
  private static final byte PUSH = '>';

  private final Framer framer = new Framer();
  private final Map<String, Consumer<byte[]>> wanted = new ConcurrentHashMap<>();
  private final Map<String, Consumer<byte[]>> subscribed = new ConcurrentHashMap<>();

  /** The messages since the last reply, which wait until that has been passed on. */
  private final Queue<Runnable> undelivered = new ArrayDeque<>();

  private volatile long messageBytes;

  /** The listener runs on the I/O thread, once Redis has confirmed the subscription. */
  void expect(String channel, Consumer<byte[]> listener) {
    subscribed.remove(channel);
    wanted.put(channel, listener);
  }

  boolean isSubscribed(String channel) {
    return subscribed.containsKey(channel);
  }

  long messageBytes() {
    return messageBytes;
  }

  @Override
  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the socket's thread writes.
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
      throws Exception {
    ByteBuf received = internalBuffer();
    ByteBuf replies = Unpooled.EMPTY_BUFFER;
    int repliesFrom = in.readerIndex();
    int start = repliesFrom;
    for (int end = framer.endOfNext(in); end > start; start = end, end = endOfNext(in, start)) {
      if (received.getByte(start) == PUSH && takePush(received.slice(start, end - start))) {
        messageBytes += end - start;
        replies = append(context, replies, repliesFrom, start);
        repliesFrom = end;
      } else {
        deliverMessages();
      }
    }
    replies = append(context, replies, repliesFrom, start);
    in.readerIndex(start);
    if (replies.isReadable()) {
      context.fireChannelRead(replies);
    }
    deliverMessages();
  }

  private void deliverMessages() {
    for (Runnable next = undelivered.poll(); next != null; next = undelivered.poll()) {
      next.run();
    }
  }

  /** Returns the end of the value that starts here, or its start if it has not arrived whole. */
  private int endOfNext(ByteBuf in, int start) throws Exception {
    try {
      return start == in.writerIndex() ? start : framer.endOfNext(in.readerIndex(start));
    } catch (Signal incomplete) {
      return start;
    }
  }

  /** Redisson starts over whenever a pipeline's replies are incomplete, so they go on together. */
  private ByteBuf append(ChannelHandlerContext context, ByteBuf replies, int from, int to) {
    return from == to
        ? replies
        : MERGE_CUMULATOR.cumulate(
            context.alloc(), replies, internalBuffer().retainedSlice(from, to - from));
  }

  /** Returns false for the confirmation of a subscription, which is that command's only reply. */
  private boolean takePush(ByteBuf push) throws Exception {
    push.skipBytes(push.bytesBefore((byte) '\n') + 1);
    switch (nextText(push)) {
      case "message", "smessage" -> {
        Consumer<byte[]> listener = subscribed.get(nextText(push));
        if (listener != null) {
          byte[] message = nextString(push);
          undelivered.add(() -> listener.accept(message));
        }
      }
      case "subscribe", "ssubscribe" -> {
        subscribed.compute(nextText(push), (channel, former) -> wanted.get(channel));
        return false;
      }
      case "sunsubscribe" -> subscribed.remove(nextText(push)); // The slot has moved away.
      default -> {}
    }
    return true;
  }

  private String nextText(ByteBuf push) throws Exception {
    return new String(nextString(push), UTF_8);
  }

  private byte[] nextString(ByteBuf push) throws Exception {
    int start = push.readerIndex() + push.bytesBefore((byte) '\n') + 1;
    int end = framer.endOfNext(push);
    push.readerIndex(end);
    return ByteBufUtil.getBytes(push, start, Math.max(0, end - "\r\n".length() - start));
  }

  /** Lends Redisson's knowledge of where a value ends. It is in no pipeline. */
  static final class Framer extends CommandDecoder {
    Framer() {
      super("redis");
    }

    int endOfNext(ByteBuf in) throws Exception {
      return skipCommand(in);
    }
  }
}
