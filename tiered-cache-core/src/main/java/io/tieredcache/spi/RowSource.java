package io.tieredcache.spi;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A log of a database's committed row changes, such as Debezium's Kafka topics. It consists of
 * partitions, in which each entry has an offset. The cache decides which node reads, and remembers
 * the offsets.
 */
public interface RowSource {

  /** Returns a text that is equal on all nodes that read the same log in the same way. */
  String id();

  /** Connects. The manager uses the reader on one thread, and opens another if a call throws. */
  Reader open();

  /** A connection. Its calls may block for a few seconds, and must end when interrupted. */
  interface Reader extends AutoCloseable {

    /** Returns what each partition holds now. One that is recreated must get another name. */
    Map<String, Extent> extents();

    /**
     * Returns the topics that {@link #extents} has last found, if their names usually end in those
     * of their tables. They serve only to point out a misspelt table.
     */
    default List<String> topics() {
      return List.of();
    }

    /** Reads these partitions from now on, each from its offset. */
    void seek(Map<String, Long> offsets);

    /** Returns the next entries, after waiting for some no longer than the given time. */
    Batch read(Duration wait);

    @Override
    void close();
  }

  /**
   * The offsets that a partition holds.
   *
   * @param first the lowest offset from which it can be read
   * @param end the offset that its next entry will get
   */
  record Extent(long first, long end) {}

  /**
   * One entry of a partition.
   *
   * @param partition its name, as {@link Reader#extents} gives it
   * @param offset its place there
   * @param changes what it reports, or null if it cannot be read
   */
  record Entry(String partition, long offset, @Nullable List<RowChange> changes) {}

  /**
   * The result of a read.
   *
   * @param entries in the order of their offsets
   * @param reached the offset at which each partition will be read next
   */
  record Batch(List<Entry> entries, Map<String, Long> reached) {}
}
