package io.tieredcache.kafka;

import io.tieredcache.spi.RowChange;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads row changes from Kafka records that are not Debezium's JSON, such as those in Avro. */
@FunctionalInterface
public interface RowDecoder {

  /**
   * Returns the changes that a record reports, which for a heartbeat are none. Each manager calls
   * this on one thread. A tombstone that directly follows its delete is not passed in.
   *
   * @param value null for a tombstone
   * @throws Exception if the record cannot be read, which clears all caches that follow rows. Only
   *     the exception's class is logged.
   */
  List<RowChange> decode(String topic, byte @Nullable [] key, byte @Nullable [] value)
      throws Exception;
}
