package io.tieredcache.benchmarks.chaos;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * Loses, repeats and reorders single messages of Redis's channels on their way to the nodes. All
 * replies get through in their order, so neither Redis nor a node sees anything wrong with a
 * socket.
 */
final class MessageFault {
  private static final Pattern MESSAGE = Pattern.compile(">3\r\n\\$\\d\r\ns?message\r\n");

  /** The chance that a late message arrives behind any one frame is one in this many. */
  private static final int FRAMES_OF_DELAY = 16;

  private final Random random;
  private final AtomicInteger harmed = new AtomicInteger();
  private volatile boolean active;

  MessageFault(long seed) {
    random = new Random(seed);
  }

  void setActive(boolean active) {
    this.active = active;
  }

  /** Returns how many messages were lost, repeated or held back. */
  int harmed() {
    return harmed.get();
  }

  /** Returns a filter for all that a server sends on one new connection. */
  UnaryOperator<byte[]> newFilter() {
    FrameSplitter splitter = new FrameSplitter();
    List<byte[]> late = new ArrayList<>();
    return bytes -> {
      ByteArrayOutputStream out = new ByteArrayOutputStream(bytes.length);
      splitter.feed(bytes, frame -> pass(frame, late, out));
      return out.toByteArray();
    };
  }

  private void pass(byte[] frame, List<byte[]> late, ByteArrayOutputStream out) {
    if (active && isMessage(frame) && random.nextBoolean()) {
      harmed.incrementAndGet();
      switch (random.nextInt(4)) {
        case 0 -> late.add(frame);
        case 1 -> {
          out.writeBytes(frame);
          late.add(frame);
        }
        default -> {} // It is lost.
      }
      return;
    }
    out.writeBytes(frame);
    for (int i = late.size() - 1; i >= 0; i--) {
      if (random.nextInt(FRAMES_OF_DELAY) == 0) {
        out.writeBytes(late.remove(i));
      }
    }
  }

  private static boolean isMessage(byte[] frame) {
    return frame[0] == '>' && MESSAGE.matcher(new String(frame, ISO_8859_1)).lookingAt();
  }
}
