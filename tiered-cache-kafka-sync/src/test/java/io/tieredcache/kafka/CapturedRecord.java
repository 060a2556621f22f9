package io.tieredcache.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/**
 * A record that Debezium 3.7 wrote for PostgreSQL 15. The table {@code lines} has {@code REPLICA
 * IDENTITY FULL}, and {@code products.category} has the default 7. One long text is shortened.
 */
record CapturedRecord(String topic, String key, String value) {

  /** Returns the records of the topics that end so, in their order. */
  static List<CapturedRecord> of(String ending, boolean withSchemas) {
    String file = withSchemas ? "debezium-schemas.tsv" : "debezium.tsv";
    try {
      return Resources.readLines(Resources.getResource(CapturedRecord.class, file), UTF_8).stream()
          .map(Splitter.on('\t')::splitToList)
          .map(line -> new CapturedRecord(line.get(0), line.get(1), line.get(2)))
          .filter(record -> record.topic.endsWith(ending))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  CapturedRecord replacing(String text, String replacement) {
    return new CapturedRecord(
        topic, key.replace(text, replacement), value.replace(text, replacement));
  }

  static byte[] bytes(String text) {
    return text.equals("null") ? null : text.getBytes(UTF_8);
  }
}
