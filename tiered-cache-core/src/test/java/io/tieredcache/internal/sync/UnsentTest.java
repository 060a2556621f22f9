package io.tieredcache.internal.sync;

import static io.tieredcache.internal.sync.States.A;
import static io.tieredcache.internal.sync.States.change;
import static io.tieredcache.internal.sync.States.event;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.spi.Event;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class UnsentTest {
  private final Unsent unsent = new Unsent();

  @Test
  void returnsEachEventOnce() {
    List<Event> events = List.of(event(A, 1, "a"), event(A, 2, "b"));
    events.forEach(unsent::add);
    assertThat(unsent.drain()).isEqualTo(events);
    assertThat(unsent.drain()).isEmpty();
  }

  @Test
  void pastItsBoundAClearStandsInForTheOldest() {
    String key = "k".repeat(4_000);
    int count = (int) (Unsent.MAX_WEIGHT / key.length()) + 1;
    IntStream.rangeClosed(1, count).forEach(number -> unsent.add(event(A, number, key)));

    List<Event> events = unsent.drain();
    assertThat(events).hasSizeLessThan(count).endsWith(event(A, count, key));
    assertThat(events.get(0).term()).isEqualTo(A);
    assertThat(events.get(0).changes()).containsExactly(change(null), change(key));
  }

  @Test
  void aClearStandsInForAnEventTooLargeToSend() {
    unsent.add(event(A, 1, Collections.nCopies(256, "k".repeat(4_000)).toArray(String[]::new)));
    assertThat(unsent.drain()).containsExactly(event(A, 1, (String) null));
  }
}
