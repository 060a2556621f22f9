package io.tieredcache.kafka;

import static com.google.common.base.Preconditions.checkArgument;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.google.common.base.Ascii;
import com.google.common.base.Utf8;
import com.google.common.collect.ImmutableBiMap;
import com.google.common.collect.Maps;
import io.tieredcache.spi.Change;
import io.tieredcache.spi.Event;
import java.util.List;

/** The names and limits that writer and reader share. The format is described in docs/kafka.md. */
final class EventFormat {
  static final int VERSION = 1;

  /** Below a broker's default limit, with room for Kafka's own framing. */
  static final int MAX_RECORD_BYTES = 1_000_000;

  static final ImmutableBiMap<Change.Kind, String> KINDS =
      ImmutableBiMap.copyOf(
          Maps.toMap(List.of(Change.Kind.values()), kind -> Ascii.toLowerCase(kind.name())));

  static final JsonFactory JSON =
      new JsonFactoryBuilder()
          // The table of names outlives a record, and anyone's fields would fill it.
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .disable(StreamWriteFeature.AUTO_CLOSE_CONTENT)
          .build();

  private static final long NUMBER_LIMIT = 1L << 48;

  private EventFormat() {}

  /** Returns the event if the format can carry it, and throws IllegalArgumentException if not. */
  static Event checked(Event event) {
    checkArgument(event.shard() >= 0, "The shard is negative");
    checkArgument(isInRange(event.term()), "The term is out of range");
    checkArgument(event.term() == 0 || isInRange(event.number()), "The number is out of range");
    checkArgument(!event.changes().isEmpty(), "The event has no change");
    for (Change change : event.changes()) {
      checkName(change.cache());
      checkArgument(change.holdMillis() >= 0, "A lock's time is negative");
      if (change.key() != null) {
        checkText("A key", change.key(), Change.MAX_KEY_BYTES);
      }
    }
    return event;
  }

  static void checkName(String name) {
    checkText("The name of a namespace or cache", name, Change.MAX_NAME_BYTES);
  }

  /** Measuring the text also refuses a lone surrogate. */
  private static void checkText(String what, String text, int maxBytes) {
    checkArgument(Utf8.encodedLength(text) <= maxBytes, "%s exceeds %s bytes", what, maxBytes);
  }

  private static boolean isInRange(long number) {
    return number >= 0 && number < NUMBER_LIMIT;
  }
}
