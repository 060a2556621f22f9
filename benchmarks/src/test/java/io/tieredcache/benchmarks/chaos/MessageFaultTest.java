package io.tieredcache.benchmarks.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MessageFaultTest {
  private static final String SUBSCRIBED = ">3\r\n$9\r\nsubscribe\r\n$1\r\nc\r\n:1\r\n";

  private final MessageFault fault = new MessageFault(1);
  private final List<String> messages =
      IntStream.range(100, 200).mapToObj(n -> message(n)).toList();
  private final List<String> others = new ArrayList<>();
  private final List<String> sent = new ArrayList<>();

  MessageFaultTest() {
    for (String message : messages) {
      // A value in a reply may look like a message.
      String reply =
          "*3\r\n$" + message.length() + "\r\n" + message + "\r\n$-1\r\n%1\r\n+a\r\n_\r\n";
      others.addAll(List.of(reply, SUBSCRIBED));
      sent.addAll(List.of(message, reply, SUBSCRIBED));
    }
  }

  private static String message(int number) {
    return ">3\r\n$8\r\nsmessage\r\n$1\r\nc\r\n$3\r\n" + number + "\r\n";
  }

  private List<String> received() {
    UnaryOperator<byte[]> filter = fault.newFilter();
    FrameSplitter splitter = new FrameSplitter();
    List<String> frames = new ArrayList<>();
    String stream = String.join("", sent);
    for (int at = 0; at < stream.length(); at += 7) {
      byte[] chunk = stream.substring(at, Math.min(stream.length(), at + 7)).getBytes(UTF_8);
      splitter.feed(filter.apply(chunk), frame -> frames.add(new String(frame, UTF_8)));
    }
    return frames;
  }

  @Test
  void everythingPassesWhileTheFaultIsOff() {
    assertThat(received()).isEqualTo(sent);
  }

  @Test
  void onlyMessagesAreLostRepeatedAndReordered() {
    fault.setActive(true);
    List<String> received = received();

    assertThat(received.stream().filter(others::contains)).isEqualTo(others);
    List<String> heard = received.stream().filter(messages::contains).toList();
    List<String> distinct = heard.stream().distinct().toList();
    assertThat(distinct).hasSizeLessThan(heard.size()).hasSizeBetween(50, 90);
    assertThat(distinct).isNotEqualTo(distinct.stream().sorted().toList());
  }
}
