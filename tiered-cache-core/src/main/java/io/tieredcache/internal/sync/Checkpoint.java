package io.tieredcache.internal.sync;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import io.tieredcache.spi.Bus.Cursor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A place on the bus, as a shard stores it. Because it lives in the shard's state, a failover or an
 * old snapshot takes it back exactly as far as the records, and that is where a replay must start.
 */
final class Checkpoint {
  /** Belongs to no stream, so a replay from it reads everything. */
  private static final Cursor NOWHERE = new Cursor("-", List.of());

  private static final Splitter WORDS = Splitter.on(' ');

  private Checkpoint() {}

  static @Nullable Cursor parse(String checkpoint) {
    if (checkpoint.isEmpty()) {
      return null;
    }
    List<String> words = WORDS.splitToList(checkpoint);
    List<Long> offsets = new ArrayList<>();
    for (String word : words.subList(1, words.size())) {
      offsets.add(Objects.requireNonNullElse(Longs.tryParse(word), 0L));
    }
    return new Cursor(words.get(0), offsets);
  }

  /** Moves a checkpoint up to a place, but never back, and in no partition past its limit. */
  static String advance(String checkpoint, Cursor to, Map<Integer, Long> limits) {
    Cursor from = parse(checkpoint);
    StringBuilder text = new StringBuilder(to.stream());
    for (int partition = 0; partition < to.offsets().size(); partition++) {
      long wanted = to.offsets().get(partition);
      long allowed = Math.min(wanted, limits.getOrDefault(partition, wanted));
      text.append(' ').append(Math.max(allowed, offset(from, to.stream(), partition)));
    }
    return text.toString();
  }

  static long offset(@Nullable Cursor cursor, String stream, int partition) {
    return cursor != null && cursor.stream().equals(stream) && partition < cursor.offsets().size()
        ? cursor.offsets().get(partition)
        : 0;
  }

  /** Returns whether both places are in one stream, and the first is nowhere after the second. */
  static boolean isAtOrBefore(Cursor a, Cursor b) {
    return a.stream().equals(b.stream())
        && IntStream.range(0, a.offsets().size())
            .allMatch(partition -> a.offsets().get(partition) <= offset(b, b.stream(), partition));
  }

  /** Returns a place that is after neither. */
  static Cursor earliest(Cursor a, Cursor b) {
    if (!a.stream().equals(b.stream())) {
      return NOWHERE;
    }
    return new Cursor(
        a.stream(),
        IntStream.range(0, Math.min(a.offsets().size(), b.offsets().size()))
            .mapToObj(i -> Math.min(a.offsets().get(i), b.offsets().get(i)))
            .toList());
  }
}
