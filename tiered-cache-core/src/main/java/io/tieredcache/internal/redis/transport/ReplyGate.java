package io.tieredcache.internal.redis.transport;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.util.ReferenceCountUtil;
import java.lang.reflect.Field;
import java.util.concurrent.Future;
import org.redisson.client.handler.CommandDecoder;
import org.redisson.client.handler.CommandEncoder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.helpers.NOPLogger;

/**
 * Stands in front of Redisson's decoder on one of our sockets. It counts the bytes that arrive, and
 * keeps cached values out of Redisson's log: when a socket closes, the decoder would log as an
 * error every reply that it holds for a request that is only half answered.
 */
final class ReplyGate extends ChannelInboundHandlerAdapter {
  private static final Logger log = LoggerFactory.getLogger(ReplyGate.class);

  private final Future<?> broken;
  private volatile long receivedBytes;

  ReplyGate(Future<?> broken) {
    this.broken = broken;
  }

  void install(ChannelPipeline pipeline, MessageFilter filter) {
    ChannelHandlerContext decoder = pipeline.context(CommandDecoder.class);
    CommandEncoder encoder = pipeline.get(CommandEncoder.class);
    if (decoder != null && encoder != null) { // A socket that has closed has no handlers.
      pipeline.addBefore(decoder.name(), null, this);
      pipeline.addBefore(decoder.name(), null, filter);
      silence(decoder.handler(), CommandDecoder.class);
      silence(encoder, CommandEncoder.class);
    }
  }

  /** At trace level these handlers log every byte. Each socket has its own, so no other is hit. */
  private static void silence(Object handler, Class<?> type) {
    try {
      Field logger = type.getDeclaredField("log");
      logger.setAccessible(true);
      logger.set(handler, NOPLogger.NOP_LOGGER);
    } catch (ReflectiveOperationException | RuntimeException e) {
      if (LoggerFactory.getLogger(type).isTraceEnabled()) {
        log.warn("The trace log of {} may show cached values", type.getName(), e);
      }
    }
  }

  long receivedBytes() {
    return receivedBytes;
  }

  @Override
  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the socket's thread writes.
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (broken.isDone()) {
      ReferenceCountUtil.release(message);
      return;
    }
    if (message instanceof ByteBuf bytes) {
      receivedBytes += bytes.readableBytes();
    }
    context.fireChannelRead(message);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    // The decoder is not told. It frees its buffer unread when Netty takes the pipeline apart.
  }
}
