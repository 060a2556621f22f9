package io.tieredcache.benchmarks.chaos;

import static io.tieredcache.benchmarks.chaos.SharedFile.INT;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tieredcache.benchmarks.chaos.Entry.Kind;
import io.tieredcache.benchmarks.chaos.Entry.Outcome;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.AbstractList;
import java.util.List;
import java.util.Objects;

/** The entries of all processes of a run, in one mapped file at 32 bytes each. */
@SuppressWarnings("EnumOrdinal") // One build writes the file and reads it.
final class History extends AbstractList<Entry> {
  private static final int CAPACITY = 60_000_000;
  private static final int ENTRY_BYTES = 32;
  private static final Kind[] KINDS = Kind.values();
  private static final Outcome[] OUTCOMES = Outcome.values();

  // The header, which takes the room of one entry.
  private static final int SIZE = 0;
  private static final int CALLS = 4;
  private static final int BEGAN = 8;

  // An entry.
  private static final int KIND = 0;
  private static final int OUTCOME = 1;
  private static final int NODE = 2;
  private static final int KEY = 4;
  private static final int VERSION = 8;
  private static final int DETAIL = 12;
  private static final int START = 16;
  private static final int END = 24;

  private final ByteBuffer bytes;
  private final long began;

  /** Opens the history in a run's directory. The first to do so starts its clock. */
  History(Path directory) {
    bytes = SharedFile.map(directory.resolve("history"), offsetOf(CAPACITY));
    if (bytes.getLong(BEGAN) == 0) {
      bytes.putLong(BEGAN, System.nanoTime());
    }
    began = bytes.getLong(BEGAN);
  }

  long now() {
    return System.nanoTime() - began;
  }

  /** Notes the start of something, so that it is known even if its process dies. Returns its id. */
  int begin(Kind kind, int node, int key, int version, int detail) {
    return append(kind, Outcome.PENDING, node, key, version, detail, now(), Entry.NEVER);
  }

  int begin(Kind kind, int node) {
    return begin(kind, node, Entry.ALL, 0, Entry.NONE);
  }

  void setVersion(int id, int version) {
    bytes.putInt(offsetOf(id) + VERSION, version);
  }

  void setDetail(int id, int detail) {
    bytes.putInt(offsetOf(id) + DETAIL, detail);
  }

  void end(int id, Outcome outcome) {
    end(id, outcome, now());
  }

  void end(int id, Outcome outcome, long end) {
    bytes.putLong(offsetOf(id) + END, end);
    bytes.put(offsetOf(id) + OUTCOME, (byte) outcome.ordinal());
  }

  /** Notes something that ends now and concerns no key. */
  void note(Kind kind, Outcome outcome, int node, long start) {
    append(kind, outcome, node, Entry.ALL, 0, Entry.NONE, start, now());
  }

  @CanIgnoreReturnValue
  int append(
      Kind kind,
      Outcome outcome,
      int node,
      int key,
      int version,
      int detail,
      long start,
      long end) {
    int id = (int) INT.getAndAdd(bytes, SIZE, 1);
    int at = offsetOf(Objects.checkIndex(id, CAPACITY));
    bytes.putShort(at + NODE, (short) node);
    bytes.putInt(at + KEY, key);
    bytes.putInt(at + VERSION, version);
    bytes.putInt(at + DETAIL, detail);
    bytes.putLong(at + START, start);
    end(id, outcome, end);
    bytes.put(at + KIND, (byte) kind.ordinal());
    return id;
  }

  /** Counts a call to the cache, however many keys it has. */
  void countCall() {
    var unused = (int) INT.getAndAdd(bytes, CALLS, 1);
  }

  int calls() {
    return (int) INT.getVolatile(bytes, CALLS);
  }

  boolean isNearlyFull() {
    return size() > CAPACITY * 0.9;
  }

  /**
   * Returns the entries up to now, while the nodes still write. One of them may come to refer to a
   * later entry, so the view lets a caller fetch those too.
   */
  List<Entry> soFar() {
    int size = size();
    return new AbstractList<>() {
      @Override
      public int size() {
        return size;
      }

      @Override
      public Entry get(int id) {
        return History.this.get(id);
      }
    };
  }

  @Override
  public int size() {
    return Math.min(CAPACITY, (int) INT.getVolatile(bytes, SIZE));
  }

  @Override
  public Entry get(int id) {
    int at = offsetOf(id);
    return new Entry(
        id,
        KINDS[bytes.get(at + KIND)],
        OUTCOMES[bytes.get(at + OUTCOME)],
        bytes.getShort(at + NODE),
        bytes.getInt(at + KEY),
        bytes.getInt(at + VERSION),
        bytes.getInt(at + DETAIL),
        bytes.getLong(at + START),
        bytes.getLong(at + END));
  }

  private static int offsetOf(int id) {
    return (id + 1) * ENTRY_BYTES;
  }
}
