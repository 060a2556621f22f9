package io.tieredcache.jcache.internal.event;

import static org.assertj.core.api.Assertions.assertThat;

import io.tieredcache.jcache.internal.event.EventSequencer.Ticket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class EventSequencerTest {
  private final List<String> heard = new CopyOnWriteArrayList<>();

  @Test
  void aListenerMayWaitForAnotherThreadThatChangesItsKey() {
    EventSequencer sequencer = new EventSequencer(Duration.ZERO, Runnable::run);
    Runnable change = () -> sequencer.reserve("k").deliver(() -> heard.add("second"));

    sequencer
        .reserve("k")
        .deliver(
            () -> {
              CompletableFuture.runAsync(change).join();
              heard.add("first");
            });

    assertThat(heard).containsExactly("first", "second");
  }

  @Test
  void aListenersOwnChangeDoesNotWaitForTheListener() {
    EventSequencer sequencer = new EventSequencer(Duration.ofDays(1), Runnable::run);

    sequencer
        .reserve("k")
        .deliver(
            () -> {
              sequencer.reserve("k").deliver(() -> heard.add("second"));
              heard.add("first");
            });

    assertThat(heard).containsExactly("first", "second");
  }

  @Test
  void aCancelledTicketLetsNoEventOvertakeAnEarlierOne() {
    EventSequencer sequencer = new EventSequencer(Duration.ZERO, Runnable::run);
    Ticket first = sequencer.reserve("k");
    sequencer.reserve("k").cancel();

    sequencer.reserve("k").deliver(() -> heard.add("third"));
    first.deliver(() -> heard.add("first"));

    assertThat(heard).containsExactly("first", "third");
  }
}
