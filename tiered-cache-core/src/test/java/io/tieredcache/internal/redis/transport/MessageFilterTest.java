package io.tieredcache.internal.redis.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.embedded.EmbeddedChannel;
import org.junit.jupiter.api.Test;

class MessageFilterTest {
  private static final String CONFIRMATION = ">3\r\n$9\r\nsubscribe\r\n$1\r\nc\r\n:1\r\n";
  private static final String MESSAGE = ">3\r\n$7\r\nmessage\r\n$1\r\nc\r\n$4\r\n\r\n>3\r\n";
  private static final String FOREIGN = ">3\r\n$7\r\nmessage\r\n$1\r\nd\r\n$0\r\n\r\n";

  /** Its value looks like a message. */
  private static final String REPLY = "*2\r\n_\r\n$" + MESSAGE.length() + "\r\n" + MESSAGE + "\r\n";

  @Test
  void noReplyOvertakesAMessageHoweverTheBytesArrive() {
    String stream =
        CONFIRMATION + MESSAGE + REPLY + "+OK\r\n" + FOREIGN + MESSAGE + "-ERR >\r\n" + MESSAGE;
    for (int size = 1; size <= stream.length(); size++) {
      StringBuilder seen = new StringBuilder();
      MessageFilter filter = new MessageFilter();
      filter.expect("c", message -> seen.append("[" + new String(message, UTF_8) + "]"));
      EmbeddedChannel socket =
          new EmbeddedChannel(
              filter,
              new SimpleChannelInboundHandler<ByteBuf>() {
                @Override
                protected void channelRead0(ChannelHandlerContext context, ByteBuf replies) {
                  seen.append(replies.toString(UTF_8));
                }
              });

      for (int at = 0; at < stream.length(); at += size) {
        socket.writeInbound(
            Unpooled.copiedBuffer(
                stream.substring(at, Math.min(stream.length(), at + size)), UTF_8));
      }

      String message = "[\r\n>3]";
      assertThat(seen.toString().replace(message, ""))
          .isEqualTo(CONFIRMATION + REPLY + "+OK\r\n-ERR >\r\n");
      assertThat(seen)
          .containsSubsequence(message, "*2")
          .containsSubsequence(message, message, "-ERR")
          .endsWith(message);
      assertThat(filter.messageBytes()).isEqualTo(3L * MESSAGE.length() + FOREIGN.length());
    }
  }
}
