package io.tieredcache.internal.sync;

import static io.tieredcache.internal.sync.States.A;
import static io.tieredcache.internal.sync.States.event;
import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.spi.Change;
import io.tieredcache.spi.Change.Kind;
import io.tieredcache.spi.Event;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ResendQueueTest {
  private static final long MAX_WEIGHT = 1 << 20;

  private final ResendQueue unsent = new ResendQueue(MAX_WEIGHT);

  @Test
  void keepsEventsInOrder() {
    List<Event> events = List.of(event(A, 1, "a"), event(0, 2, "b"));
    events.forEach(unsent::add);
    assertThat(unsent.all()).isEqualTo(events);
  }

  @Test
  void aLockIsSentAgainAsAnInvalidation() {
    unsent.add(new Event(0, A, 1, 0, List.of(new Change(Kind.LOCK, "prices", "a", 7, 60_000))));
    assertThat(unsent.all()).containsExactly(event(A, 1, "a"));
  }

  @Test
  void pastItsBoundAClearStandsInForTheHeaviestCacheInEachTerm() {
    Event small = new Event(0, A, 1, 0, List.of(new Change(Kind.PUT, "stock", "a")));
    unsent.add(small);
    unsent.add(event(0, 77, "a"));
    String key = "k".repeat(4_000);
    int count = (int) (MAX_WEIGHT / key.length()) + 1;
    IntStream.rangeClosed(2, count).forEach(number -> unsent.add(event(A, number, key)));

    List<Event> events = unsent.all();
    assertThat(events).hasSizeLessThan(count / 2).contains(small, event(A, count, key));
    long lastReplaced = events.get(3).number() - 1;
    assertThat(events)
        .startsWith(event(0, 77, (String) null), event(A, lastReplaced, (String) null));
  }

  @Test
  void aClearStandsInForAnEventTooLargeToSend() {
    unsent.add(event(A, 1, Collections.nCopies(256, "k".repeat(4_000)).toArray(String[]::new)));
    assertThat(unsent.all()).containsExactly(event(A, 1, (String) null));
  }
}
