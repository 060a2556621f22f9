package io.tieredcache.benchmarks.hibernate;

import static io.tieredcache.benchmarks.chaos.SharedFile.INT;

import io.tieredcache.benchmarks.chaos.SharedFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * The highest number that the database is known to have committed for each of some counters, in
 * memory that all JVMs of a run share. A transaction that starts afterwards must not read less.
 */
final class Ledger {
  private final ByteBuffer counters;

  Ledger(Path file, int size) {
    counters = SharedFile.map(file, size * Integer.BYTES);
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
