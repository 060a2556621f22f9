package io.tieredcache.internal.fory;

import static java.util.Objects.requireNonNull;

import io.tieredcache.internal.types.ClassPolicy;
import io.tieredcache.internal.types.CodecException;
import io.tieredcache.internal.types.JdkCatalog;
import io.tieredcache.internal.types.Reflection;
import io.tieredcache.internal.types.ShapeHash;
import org.apache.fory.Fory;
import org.apache.fory.collection.ObjectArray;
import org.apache.fory.context.MapRefReader;
import org.apache.fory.context.ReadContext;
import org.apache.fory.context.WriteContext;
import org.apache.fory.logging.LogLevel;
import org.apache.fory.logging.LoggerFactory;
import org.apache.fory.memory.MemoryBuffer;
import org.apache.fory.resolver.TypeResolver;
import org.apache.fory.serializer.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * One Fory instance, for one thread at a time. A payload is the hash of the shapes of its objects,
 * in four bytes, and then the object graph.
 *
 * <p>It is given only plain values to write. It reads all that Fory can, since version 0.1 stored
 * every value this way.
 */
public final class ForySerializer {
  public static final int MAX_DEPTH = 200;

  private static final int INITIAL_BUFFER_BYTES = 512;
  private static final int RETAINED_BUFFER_BYTES = 32 * 1024;

  static {
    // Fory prints advice on speed to standard output, unless a level has been asked for.
    if (System.getenv("FORY_LOG_LEVEL") == null
        && LoggerFactory.getLogLevel() == LogLevel.WARN_LEVEL) {
      LoggerFactory.setLogLevel(LogLevel.ERROR_LEVEL);
    }
  }

  private final ClassPolicy policy;

  private final WriteContext out;
  private final ReadContext in;
  private MemoryBuffer buffer = MemoryBuffer.newHeapBuffer(INITIAL_BUFFER_BYTES);

  public ForySerializer(ClassPolicy policy) {
    this.policy = policy;
    Fory fory =
        Fory.builder()
            .withXlang(false)
            .withCompatible(false)
            .withCodegen(false)
            .withRefTracking(true)
            .withClassVersionCheck(true)
            .serializeEnumByName(true)
            .withMaxDepth(MAX_DEPTH)
            .requireClassRegistration(false)
            .withClassLoader(new PolicyLoader(policy))
            .withTypeChecker((resolver, name) -> checkName(name))
            .withSerializerFactory(this::checkClass)
            .build();
    ForySerializerFixes.applyTo(fory);
    // These are written as numbers. The format's name covers their order.
    for (Class<?> type : policy.declared()) {
      if (!Reflection.isJdk(type)
          && !JdkCatalog.isValueType(type)
          && (type.isEnum() || !Reflection.isAbstract(type))) {
        fory.register(type);
      }
    }
    fory.getTypeResolver().finishRegistration();
    this.out = fory.getWriteContext();
    this.in = fory.getReadContext();
  }

  public byte[] write(Object value, int shape) {
    buffer.writerIndex(0);
    buffer.writeInt32(shape);
    out.prepare(buffer, null);
    out.writeRootRef(value);
    out.reset();
    byte[] bytes = buffer.getBytes(0, buffer.writerIndex());
    if (buffer.size() > RETAINED_BUFFER_BYTES) {
      buffer = MemoryBuffer.newHeapBuffer(INITIAL_BUFFER_BYTES);
    }
    return bytes;
  }

  public Object read(byte[] bytes, int offset, int length) {
    MemoryBuffer source = MemoryBuffer.fromByteArray(bytes, offset, length);
    int shape = source.readInt32();
    in.prepare(source, null, false);
    Object value = requireNonNull(in.readRootRef(), "the value is null");
    if (source.remaining() != 0) {
      throw new CodecException("reading it leaves " + source.remaining() + " bytes over");
    } else if (shape != shapeOfObjectsRead()) {
      throw CodecException.ofOtherShape();
    }
    in.reset();
    return value;
  }

  private int shapeOfObjectsRead() {
    ObjectArray<?> read = ((MapRefReader) in.getRefReader()).getReadRefs();
    int sum = 0;
    for (int i = 0; i < read.size; i++) {
      sum += read.objects[i] == null ? 0 : ShapeHash.of(read.objects[i].getClass());
    }
    return sum;
  }

  /** Fory asks this before it loads a class that a payload names. */
  private boolean checkName(String name) {
    Class<?> type = policy.find(name);
    if (type == null) {
      throw CodecException.ofUnknownClass(name);
    }
    // Fory also asks about the declared types of fields. An abstract one is never instantiated.
    if (!Reflection.isAbstract(type) || type.isEnum()) {
      requirePermitted(type);
    }
    return true;
  }

  /** Fory asks this before it creates a serializer, also for classes that it knows by number. */
  private @Nullable Serializer<?> checkClass(TypeResolver unused, Class<?> type) {
    requirePermitted(type);
    return null;
  }

  private void requirePermitted(Class<?> type) {
    if (Reflection.isGenerated(type) || !policy.permits(type)) {
      throw CodecException.ofUnknownClass(type.getTypeName());
    }
  }

  private static final class PolicyLoader extends ClassLoader {
    private final ClassPolicy policy;

    PolicyLoader(ClassPolicy policy) {
      super(null);
      this.policy = policy;
    }

    @Override
    public Class<?> loadClass(String name) throws ClassNotFoundException {
      Class<?> type = policy.find(name);
      if (type == null) {
        throw new ClassNotFoundException(name);
      }
      return type;
    }
  }
}
