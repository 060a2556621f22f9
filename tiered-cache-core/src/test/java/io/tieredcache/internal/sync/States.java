package io.tieredcache.internal.sync;

import io.tieredcache.internal.l2.ShardState;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.List;
import java.util.stream.Stream;

/** Shard states and events for tests. */
final class States {
  /** Terms of three servers, and a second term of the first. */
  static final long A = 1L << 32;

  static final long B = 2L << 32;
  static final long C = 3L << 32;
  static final long A_AGAIN = A + 1;

  private States() {}

  static ShardState epoch(long term, long latest, long age) {
    return new ShardState(term, latest, age, 0, 0, true, "", 0, false, 0, List.of());
  }

  static ShardState failover(long term, long previous, long survived, long age, boolean verified) {
    return new ShardState(
        term, survived, age, previous, survived, verified, "", 0, false, 0, List.of());
  }

  static ShardState at(String checkpoint) {
    return new ShardState(A, 0, 0, 0, 0, true, checkpoint, 0, false, 0, List.of());
  }

  static Event event(long term, long number, String... keys) {
    return new Event(0, term, number, 0, Stream.of(keys).map(States::change).toList());
  }

  static Change change(String key) {
    return new Change(Change.Kind.INVALIDATE, "prices", key);
  }
}
