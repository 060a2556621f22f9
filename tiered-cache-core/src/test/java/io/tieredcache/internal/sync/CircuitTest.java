package io.tieredcache.internal.sync;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.channels.ClosedChannelException;
import org.junit.jupiter.api.Test;

class CircuitTest {
  @Test
  void aFailureWithoutAMessageIsNamedByItsClass() {
    assertThat(new Circuit("Redis").unavailable(new ClosedChannelException()))
        .hasMessage("Redis is unavailable: java.nio.channels.ClosedChannelException");
  }
}
