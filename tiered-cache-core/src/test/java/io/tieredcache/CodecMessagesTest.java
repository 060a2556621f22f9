package io.tieredcache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.spi.ValueCodec;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CodecMessagesTest {
  @RegisterExtension final Nodes nodes = new Nodes();

  /** Fails with messages that quote the value. */
  private static final class QuotingCodec implements ValueCodec<String> {
    @Override
    public byte[] encode(String value) {
      if (value.startsWith("unwritable")) {
        throw new IllegalArgumentException(value);
      }
      return value.getBytes(UTF_8);
    }

    @Override
    public String decode(byte[] bytes, int offset, int length) {
      throw new IllegalArgumentException(new String(bytes, offset, length, UTF_8));
    }

    @Override
    public String format() {
      return "quoting";
    }
  }

  @Test
  void aCodecsMessageReachesNoLog() {
    var cache =
        nodes
            .start(new FakeTime())
            .cache("rows", Integer.class, String.class)
            .codec(new QuotingCodec())
            .maximumSize(0)
            .build();
    String log =
        logOf(
            () -> {
              assertThat(cache.get(1, key -> "unwritable secret")).isNotNull();
              cache.put(2, "unreadable secret");
              assertThat(cache.getIfPresent(2)).isNull();
            });

    assertThat(log).contains("without being cached", "is unreadable").doesNotContain("secret");
  }

  @Test
  void aTagFunctionsFailureIsNamedButNotQuoted() {
    TieredCache<Integer, String> cache =
        nodes
            .start(new FakeTime())
            .cache("tagged", Integer.class, String.class)
            .tags((key, value) -> Set.of("product:" + Long.parseLong(value)))
            .build();

    String log = logOf(() -> assertThat(cache.get(1, key -> "secret")).isEqualTo("secret"));

    assertThat(log).contains("tags function", "NumberFormatException").doesNotContain("secret");
  }

  private static String logOf(Runnable calls) {
    try (LogCapture log = new LogCapture()) {
      calls.run();
      return log.text();
    }
  }
}
