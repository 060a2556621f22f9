package io.tieredcache.internal.rows;

import com.google.common.io.ByteArrayDataInput;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import io.tieredcache.spi.RowSource.Extent;
import java.util.HashMap;
import java.util.Map;

/**
 * How far a subscription has come. Every copy stays true for good, so an old one, as from a node
 * that has lost its lease, only causes work to be done twice.
 *
 * @param offsets all that the entries before these outdate has been invalidated
 * @param currentAt so has all that the log held at this time, in epoch milliseconds
 */
record Progress(Map<String, Long> offsets, long currentAt) {
  /** Further behind than this, clearing ends the stale reads sooner than catching up would. */
  static final long MAX_ENTRIES_BEHIND = 1_000_000;

  static Progress atEndOf(Map<String, Extent> extents, long now) {
    Map<String, Long> ends = new HashMap<>();
    extents.forEach((partition, extent) -> ends.put(partition, extent.end()));
    return new Progress(ends, now);
  }

  /** Returns where a partition is read next. A new one is read from its start. */
  long offsetIn(String partition) {
    return offsets.getOrDefault(partition, 0L);
  }

  /** Returns whether all that follows these offsets is still there, and is worth reading. */
  boolean canResumeIn(Map<String, Extent> extents) {
    long behind = 0;
    for (Map.Entry<String, Extent> partition : extents.entrySet()) {
      long offset = offsetIn(partition.getKey());
      if (offset < partition.getValue().first() || offset > partition.getValue().end()) {
        return false;
      }
      behind += partition.getValue().end() - offset;
    }
    return behind <= MAX_ENTRIES_BEHIND && extents.keySet().containsAll(offsets.keySet());
  }

  Progress advancedTo(Map<String, Long> reached) {
    Map<String, Long> furthest = new HashMap<>(offsets);
    reached.forEach((partition, offset) -> furthest.merge(partition, offset, Math::max));
    return new Progress(furthest, currentAt);
  }

  boolean hasReached(Progress goal) {
    return goal.offsets.keySet().stream().allMatch(each -> offsetIn(each) >= goal.offsetIn(each));
  }

  byte[] encode() {
    ByteArrayDataOutput out = ByteStreams.newDataOutput();
    out.writeLong(currentAt);
    out.writeInt(offsets.size());
    offsets.forEach(
        (partition, offset) -> {
          out.writeUTF(partition);
          out.writeLong(offset);
        });
    return out.toByteArray();
  }

  static Progress decode(byte[] bytes, int start) {
    ByteArrayDataInput in = ByteStreams.newDataInput(bytes, start);
    long currentAt = in.readLong();
    Map<String, Long> offsets = new HashMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      offsets.put(in.readUTF(), in.readLong());
    }
    return new Progress(offsets, currentAt);
  }
}
