package io.tieredcache.internal.sync;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import io.tieredcache.spi.Bus.Cursor;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A place on the bus, as a shard stores it. Because it lives in the shard's state, a failover or an
 * old snapshot takes it back exactly as far as the records, and that is where a replay must start.
 */
final class Checkpoints {
  /** Belongs to no stream, so a replay from it reads everything. */
  static final Cursor NOWHERE = new Cursor("-", List.of());

  private Checkpoints() {}

  static String format(Cursor cursor) {
    return cursor.offsets().stream()
        .map(offset -> " " + offset)
        .collect(Collectors.joining("", cursor.stream(), ""));
  }

  static @Nullable Cursor parse(String checkpoint) {
    if (checkpoint.isEmpty()) {
      return null;
    }
    List<String> words = Splitter.on(' ').splitToList(checkpoint);
    return new Cursor(
        words.get(0),
        words.stream()
            .skip(1)
            .map(word -> Objects.requireNonNullElse(Longs.tryParse(word), 0L))
            .toList());
  }

  static long offset(@Nullable Cursor cursor, String stream, int partition) {
    return cursor != null && cursor.stream().equals(stream) && partition < cursor.offsets().size()
        ? cursor.offsets().get(partition)
        : 0;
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
