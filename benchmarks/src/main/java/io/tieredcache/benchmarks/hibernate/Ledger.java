package io.tieredcache.benchmarks.hibernate;

import static io.tieredcache.benchmarks.chaos.SharedFile.INT;

import io.tieredcache.benchmarks.chaos.SharedFile;
import io.tieredcache.benchmarks.hibernate.Teller.Count;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * The highest number that the database is known to have committed for each of some counters, in
 * memory that all JVMs of a run share. A transaction that starts afterwards must not read less.
 */
final class Ledger {
  private static final int FAULTY = 2 * Teller.ACCOUNTS;
  private static final int COUNTS = FAULTY + 1;

  private final ByteBuffer counters;

  Ledger(Path file) {
    counters = SharedFile.map(file, (COUNTS + Count.values().length) * Integer.BYTES);
  }

  /** Returns whether Redis has a fault, or the nodes are still given time to recover from one. */
  boolean isRedisFaulty() {
    return (int) INT.getVolatile(counters, FAULTY * Integer.BYTES) != 0;
  }

  void setRedisFaulty(boolean faulty) {
    INT.setVolatile(counters, FAULTY * Integer.BYTES, faulty ? 1 : 0);
  }

  /** Adds to a count of the run, which is kept here so that a killed JVM loses none. */
  void add(Count count, int amount) {
    var unused = (int) INT.getAndAdd(counters, offsetOf(count), amount);
  }

  int total(Count count) {
    return (int) INT.getVolatile(counters, offsetOf(count));
  }

  @SuppressWarnings("EnumOrdinal") // One build writes the file and reads it.
  private static int offsetOf(Count count) {
    return (COUNTS + count.ordinal()) * Integer.BYTES;
  }

  int committed(int counter) {
    return (int) INT.getVolatile(counters, counter * Integer.BYTES);
  }

  void raise(int counter, int value) {
    int known = committed(counter);
    while (known < value && !INT.compareAndSet(counters, counter * Integer.BYTES, known, value)) {
      known = committed(counter);
    }
  }
}
