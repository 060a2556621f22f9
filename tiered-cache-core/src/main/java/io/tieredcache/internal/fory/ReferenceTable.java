package io.tieredcache.internal.fory;

import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.ShapeHash;
import java.util.Arrays;
import java.util.Objects;
import org.apache.fory.Fory;
import org.apache.fory.collection.IntArray;
import org.apache.fory.context.RefReader;
import org.apache.fory.memory.MemoryBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The objects read so far from one payload, to which later parts of it may refer.
 *
 * <p>A record or immutable collection exists only once all its contents do, so a cycle cannot lead
 * back to one. Fory's own table answers such a reference with null; this one refuses it.
 */
final class ReferenceTable implements RefReader {
  private static final int RETAINED_CAPACITY = 256;

  private @Nullable Object[] objects = new Object[16];
  private IntArray unfinished = new IntArray(16);
  private int count;
  private @Nullable Object referent;

  /** Returns a hash of the shapes of all the objects read. */
  int shape() {
    int sum = 0;
    for (int i = 0; i < count; i++) {
      Object object = objects[i];
      sum += object == null ? 0 : ShapeHash.of(object.getClass());
    }
    return sum;
  }

  @Override
  public byte readRefOrNull(MemoryBuffer buffer) {
    byte flag = buffer.readByte();
    referent = flag == Fory.REF_FLAG ? getReadRef(buffer.readVarUInt32Small14()) : null;
    return flag;
  }

  @Override
  public int tryPreserveRefId(MemoryBuffer buffer) {
    byte flag = readRefOrNull(buffer);
    return flag == Fory.REF_VALUE_FLAG ? preserveRefId() : flag;
  }

  @Override
  public int preserveRefId() {
    if (count == objects.length) {
      objects = Arrays.copyOf(objects, 2 * count);
    }
    return preserveRefId(count++);
  }

  @Override
  public int preserveRefId(int id) {
    unfinished.add(id);
    return id;
  }

  @Override
  public int lastPreservedRefId() {
    return unfinished.get(unfinished.size - 1);
  }

  @Override
  public boolean hasPreservedRefId() {
    return unfinished.size > 0;
  }

  @Override
  public void reference(Object object) {
    setReadRef(unfinished.pop(), object);
  }

  @Override
  public void setReadRef(int id, Object object) {
    if (id >= 0) {
      objects[Objects.checkIndex(id, count)] = object;
    }
  }

  @Override
  public Object getReadRef(int id) {
    Object object = objects[Objects.checkIndex(id, count)];
    if (object == null) {
      throw new CodecException("it has a cycle through a record or an immutable collection");
    }
    return object;
  }

  @Override
  public @Nullable Object getReadRef() {
    return referent;
  }

  @Override
  public void reset() {
    if (objects.length > RETAINED_CAPACITY) {
      objects = new Object[RETAINED_CAPACITY];
      unfinished = new IntArray(RETAINED_CAPACITY);
    } else {
      Arrays.fill(objects, 0, count, null);
      unfinished.clear();
    }
    count = 0;
    referent = null;
  }
}
