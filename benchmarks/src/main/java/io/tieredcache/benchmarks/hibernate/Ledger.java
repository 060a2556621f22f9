package io.tieredcache.benchmarks.hibernate;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * The highest number that the database is known to have committed for each of some counters, in
 * memory that all JVMs of a run share. A transaction that starts afterwards must not read less.
 */
final class Ledger {
  private static final VarHandle INT =
      MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

  private final ByteBuffer counters;

  Ledger(Path file, int size) throws IOException {
    try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
      counters = channel.map(FileChannel.MapMode.READ_WRITE, 0, (long) size * Integer.BYTES);
    }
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
